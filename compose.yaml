services:
  matins:
    build: .
    restart: unless-stopped
    init: true
    # The supervisor gives its worker 20 seconds to finish.
    stop_grace_period: 30s
    # The console then binds to the host's loopback, and an Ollama there is found.
    network_mode: host
    environment:
      - TZ
    volumes:
      - data:/data

volumes:
  data:
