settings-bad-span = give a length of time such as 30s, 10m, 2h or 7d
settings-bad-hours = give hours such as "22:00-07:00"
cap-run-reached = This run's own budget of { $amount } does not cover another model call.
route-entry = Entry { $entry } of alerts.routes in { $path }
route-bad-url = its url must begin with { $plain }:// or { $secure }://
route-no-topic = its url must end in a topic
route-no-keys = it needs a token and a user
route-bad-address = its to and from must be mail addresses, and to is "{ $to }"
route-answered = it answered { $status }
index-keywords-damaged = the keyword index is damaged
index-vectors-damaged = the vector index is damaged
file-too-large = it is larger than { $limit } kB
name-taken = There is a { $name } already. Remove it first, or edit its file.
name-bad = A name is up to { $limit } letters, digits, hyphens and underscores.
event-unheard = No job runs on the event { $event }.
event-heard = That sets off: { $jobs }.
needs-serving = That takes effect once `matins serve` runs.
alert-bad-text = An alert has from 1 to { $limit } characters.
alert-by-hand = Alert
alert-delivered = Delivered: { $receipt }.
alert-waiting = Not every route has taken it yet. The rest are tried again while Matins serves: { $cause }.
alert-dead = Not delivered: { $cause }. `matins alerts` lists it, to be replayed.
alert-held = it waits for quiet hours to end, or for Matins to serve
alerts-more = These are the latest of { $count }.
button-replay = Replay alerts
alerts-none = Every alert has been delivered.
alerts-none-dead = There is no such dead letter. One that still waits is tried again by itself.
alerts-discarded = Discarded { $count ->
        [one] 1 dead letter
       *[other] { $count } dead letters
    }.
alert-only-word = { $route } got word of it but not its text, since that route is not private
alert-no-route = neither Discord nor any other route is set up
alert-discord-unreached = it has not been reached
alert-no-channel = This is here because I found no single channel { $channel }.
alert-withheld = The rest is private. It is on Discord, or in `matins audit` and `matins alerts`.
incident-flapping = It keeps coming and going. You will hear of it again once it has been steady for { $length }.
incident-over = It lasted { $length }, with { $count ->
        [one] 1 failure
       *[other] { $count } failures
    }.
incident-repaired = This repaired it:
incident-recovered = { $name } has recovered
file-unusable = The file of { $name } cannot be used
