mcp-no-preset = { $path } names a preset that does not exist. There are: { $names }.
picture-caption = The page:
service-odd-answer = its answer has an unexpected form
service-rests = { $service } keeps failing, and is left alone for a minute: { $cause }
service-silent = it did not answer in time
calendar-damaged = it is no calendar, or not a whole one
calendar-unknown-zone = the time zone { $zone } is unknown, so yours is assumed
calendar-bad-event = the times of “{ $title }” could not be read
event-all-day = all day
calendar-none-there = the server has no calendar for this user
service-calendar = The calendar { $name }
check-calendar = { $name } has { $count ->
        [one] one event
       *[other] { $count } events
    }.
agenda-bad-time = “{ $text }” is no date. Write it like 2027-03-05 or 2027-03-05T14:30.
agenda-bad-stretch = The end must lie after the start, by { $years } years at most.
agenda-stale = { $cause }. What it last held is shown.
dry-run-event-new = Add to the calendar { $name }:
dry-run-event-move = Move this event:
dry-run-series-delete = Delete this event with its whole series:
dry-run-event-delete = Delete this event:
service-mail = The mailbox { $address }
mail-bad-login = the server refused the user or the password
check-mail = { $address } has { $count ->
        [one] one unread message
       *[other] { $count } unread messages
    }.
service-smtp = The outgoing server of { $address }
dry-run-draft = Keep this as a draft:
dry-run-mail = Send this mail:
check-home = It has { $count } entities, which may be controlled.
check-home-read = It has { $count } entities, which are only read.
home-unchanged = { $device } (unchanged)
dry-run-home = In your home:
browser-missing = Chromium is not installed. Install it, or give its path as `program` under [browser].
dry-run-challenge = A site asks for a human. Run this, pass its check and close the window. Then approve.
dry-run-browse = Open in the browser:
dry-run-browse-sending = Open in the browser, and let the page send data:
dry-run-submit = Submit this in the browser:
dry-run-type = Type this in the browser:
check-notes = The folder has { $count ->
        [one] one note
       *[other] { $count } notes
    }.
dry-run-note = Add to the note “{ $title }”:
weather-clear = clear
weather-partly = partly cloudy
weather-overcast = overcast
weather-fog = fog
weather-ice = freezing rain
weather-drizzle = drizzle
weather-rain = rain
weather-snow = snow
weather-thunder = thunderstorms
weather-no-place = it knows no place called { $place }
weather-day = { $date }: { $sky }, { $low } to { $high } { $unit }, { $rain } mm
weather-now = { $place }: now { $degrees } { $unit } (Open-Meteo.com)
hook-weak = The token of { $name } needs at least { $limit } characters, and is refused until then.
check-webhooks = { $incoming } incoming and { $outgoing } outgoing.
dry-run-webhook = Post to the webhook { $name }:
agenda-no-calendar = You have no calendar here. The owner adds one under [[calendars]] in matins.toml.
agenda-empty = Nothing is planned.
insights-calendar = The coming week has { $coming } hours of appointments; each of the last four had { $usual } on average.
nudge-overlap = These two appointments overlap.
today-events = Today:
briefing-weather = Weather:
briefing-mail = Mail that matters:
briefing-news = News:
briefing-night = The night:
briefing-ran = { $count ->
        [one] One job
       *[other] { $count } jobs
    } ran.
briefing-troubled = Failed or missed: { $jobs }
briefing-reviews = { $count ->
        [one] One change
       *[other] { $count } changes
    } to review.
briefing-headline = Good morning
slot-no-errands = no calendar, mail or weather is set up
command-agenda = Show your calendar
command-agenda-from = The first day, as 2027-03-05; today by default
command-agenda-to = The day after the last; a week later by default
command-briefing = Show the morning briefing
browser-unset = The browser is not set up. List its origins under [browser] in matins.toml.
browser-no-window = The browser could not open a window. On a machine with no screen, connect with `ssh -X` first.
hook-taken = { $count ->
        [one] One job was
       *[other] { $count } jobs were
    } set off.
hook-unproven = The token or the signature is wrong.
hook-too-often = Try again in a minute.
hook-repeated = This delivery has been taken already. A new one needs another body or, with a token, another Idempotency-Key.
hook-not-stored = It could not be stored. Send it again later.
