## Questions

setup-no-answer = Set-up stopped for want of an answer. What it has reported is saved; `matins setup --yes` asks nothing.
setup-interrupted = Set-up stopped. What it has reported is saved, and `matins setup` goes on from there.
setup-yes-or-no = Answer y or n.
setup-bad-secret = { $name } cannot hold single quotes or line breaks, so it was not saved.
setup-shadowed = This shell's { $name } would be used instead, so correct or unset it, and run set-up again.
setup-not-restored = { $path } could not be put back as it was: { $cause }

## Discord

setup-token-how = Create an application at https://discord.com/developers/applications. Under Bot, switch on the Message Content intent, then reset the token and copy it.
setup-ask-token = Paste the bot's token (hidden; Enter for no Discord):
setup-token-missing = Put the bot's token in the variable DISCORD_TOKEN, or pass --no-discord.
setup-token-refused = Discord refused the token. Reset it under Bot in the developer portal, and copy it whole.
setup-no-discord = Discord is left out. `matins chat` talks to Matins in the terminal.
setup-bot = Discord accepts the token of { $name }. Its owner, and so Matins' owner, is { $owner }.
setup-no-intent = The Message Content intent is off, so the bot will read only DMs and mentions. Switch it on at { $url } and run set-up again.
setup-invite = Invite the bot to a server of yours. Once it is there and Matins runs, you can write to it in a DM: { $url }

## The model

setup-model-how = No model was found. The built-in one needs no account, but is too small for tools. For Ollama, start it and run set-up again; for another server, see `matins setup --help`.
setup-ask-key = Paste an Anthropic or OpenAI API key (hidden; Enter to go without):
setup-ask-named-key = Paste the key for { $name } (hidden):
setup-key-unknown = That is neither an Anthropic nor an OpenAI key, so it was sent nowhere. For another server, use --provider, --model-url and --key-env.
setup-key-missing = Put the key in the variable { $name }.
setup-bad-key-env = --key-env takes the name of a variable, in capitals, and never the key itself.
setup-model-works = { $model } answers.
setup-model-failed = The model did not answer, so nothing about it was saved: { $cause }
setup-model-starter = The built-in model will answer. It is downloaded at the first question, or now with `matins fetch-models`.
setup-cap = Spending on models stops at ${ $daily } a day and ${ $monthly } a month. --daily-cap and --monthly-cap change that.

## Alerts and backups

setup-ask-push = For alerts that reach you when Discord is down, paste the address of an ntfy topic or a Slack webhook (hidden; Enter for none):
setup-push-missing = Put the route's address in the variable { $name }.
setup-push-headline = Test alert from Matins
setup-push-text = Critical alerts will arrive here.
setup-push-sent = A test alert went out through { $name }.
setup-push-failed = The test alert was not taken, so the route was not saved: { $cause }
setup-push-other-kind = Set-up has made a route of the kind { $name } already. For one of the kind { $kind }, remove it from { $path } first.
setup-push-kept = Alerts also go through { $names }. `matins alert TEXT --severity critical` tests that.
setup-push-none = No push route is set up for alerts.
setup-ask-backup = Folder for the nightly backups, best on another disk (Enter for { $path }):
setup-backup-unusable = Backups cannot be written to { $path }
setup-backup = Nightly backups go to { $path }.

## The service

setup-ask-service = Start Matins now and at every boot? [Y/n]
setup-service-started = Matins runs as a service. `matins status` shows how it is doing.
setup-service-failed = Everything else is saved, and `matins serve` starts Matins without a service
setup-no-service = Start Matins with `matins serve`.

## The first DM

welcome =
    Hello, I'm Matins, and I'm ready. Three things to try here:
    1. Write "Remember that I take my coffee black", and ask me about it tomorrow.
    2. Drop in a PDF or a text file, and ask what it says.
    3. Write "Remind me in 10 minutes to stretch", and I'll tell you when it is time.

## matins settings

settings-valid = { $path } is valid.
settings-defaults = There is no { $path }, so the defaults apply.
settings-unknown-topic = sensitive_topics has "{ $name }", which is no topic of the wiki and so protects nothing. The topics are { $topics }.
settings-unknown-person = [budget.people] has "{ $name }", which is no role and no paired person, and so caps nothing.
