## Faults, each with its fix

discord-bad-token = Discord refused the token, so reset it under Bot in the developer portal and put the new one in DISCORD_TOKEN.
discord-bad-api-url = DISCORD_API_URL must be an origin such as http://127.0.0.1:3000.
discord-no-owner = Discord names no owner for this application, so check it in the developer portal.
discord-unreachable = Cannot reach Discord ({ $cause }), so check the network; Matins keeps trying.
discord-no-content-intent = I can read only DMs and mentions until you switch on the Message Content intent under Bot in Discord's developer portal and restart Matins.
discord-intent-refused = Discord refused the Message Content intent, so switch it on under Bot in the developer portal.
discord-out-of-sessions = Matins has nearly used up Discord's daily connections, so it waits { $count } minutes to protect the token; look for something that keeps restarting it.
discord-invite = The bot is in no server, so nobody can write to it until you invite it at { $url }
discord-no-threads = Cannot open a thread in channel { $channel }, so give the bot the Create Public Threads permission there.
discord-no-history = Cannot catch up on #{ $channel }, so give the bot the View Channel and Read Message History permissions there.
discord-missing-permission = I could not answer in { $channel }, so give me the { $permission } permission there.
discord-thread-locked = I could not answer in { $channel } because the thread is locked, so unlock it to go on there.
discord-channel-gone = This answer came here because the channel where you asked is gone.
discord-no-dm = Discord does not let the bot write to you, so share a server with it and allow direct messages from that server.
discord-refused = Discord refused my answer in { $channel } (status { $status }, code { $code }), so check the server's moderation rules.
discord-cannot-store = I cannot write to my database ({ $cause }), so check the disk; I will answer what I missed once it works again.

## Buttons and commands

button-stop = Stop
button-regenerate = Regenerate
button-summarise = Summarise
command-search = Search your files, notes and conversations
command-search-query = What to look for
command-remember = Keep a private note
command-remember-content = What to remember
command-status = Show how Matins is doing
command-clear = Start this conversation afresh
command-stop = Stop the answer that is being written
command-usage = Show model calls and tokens
command-failed = That command did not work, so try it again.
