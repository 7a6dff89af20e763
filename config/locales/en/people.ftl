## Roles

not-paired = You are not paired with this assistant. Send it a direct message to ask.
owner-only = Only this assistant's owner can do that.
role-family = family
role-guest = guest
people-owner = { $id } · { $name }, the owner
people-entry = { $id } · { $name }, { $role } since { $date } ({ $account })
people-unknown = Nobody who is paired has that name or number.
people-ambiguous = Several people have that name, so give the number from the list.
people-one-owner = There is one owner, who owns the Discord application, and that cannot be changed here.
people-bad-role = The role must be family or guest.
people-usage = Give a role together with a code to pair someone, or with a person to change theirs.
people-role-set = { $name } is now { $role }.
people-revoked = { $name } is no longer answered. Their memory stays private, and is theirs again if they pair again.
button-revoke = Revoke { $name }

## Pairing

pairing-code =
    I answer only people whom my owner has approved. Your pairing code is { $code }, and it lasts ten minutes: give it to my owner.
    What you tell me in DMs is kept from everyone else's conversations, but whoever runs this machine can read its disk.
pairing-request = Someone asks to use Matins:
pairing-compare = Approve only if the person you expect gives you the code { $code } within ten minutes. Family can use what the household shares; a guest cannot.
pairing-welcome =
    You are paired, as { $role }. Write to me here, see what I remember with /memory, and remove it with /forget.
    Your DMs reach nobody else's conversations, but whoever runs this machine can read its disk.
pairing-declined = My owner did not approve the pairing.
pairing-done = { $name } is paired, as { $role }.
pairing-rejected = { $name } was not paired.
pairing-unknown-code = That code is wrong, used or expired.
button-family = Approve as family
button-guest = Approve as guest
button-reject = Reject

## Questions

questions-none = Nothing waits for your decision.
question-unknown = You have no such question.
question-closed = That question has been answered or has expired.
question-bad-choice = The choices are: { $choices }.
question-cancelled = Cancelled. Nothing was changed.
question-expired = This question expired, and nothing was changed.
question-withdrawn = This question no longer applies.
question-failed = That could not be finished ({ $cause }), so try it again.
button-cancel = Cancel

## Each person's settings

profile-address = You are called: { $value }
profile-language = Language: { $value }
profile-any-language = the one that you write in
profile-timezone = Time zone: { $value }
profile-verbosity = Answers: { $value }
profile-keep-forever = Your conversations are kept until you remove them.
profile-keep = Your conversations are kept for { $count ->
        [one] one day
       *[other] { $count } days
    }. Facts stay until you forget them.
profile-keep-ask = { $count ->
        [one] One of your messages is
       *[other] { $count } of your messages are
    } older than { $days } days. Remove them and their replies for good?
profile-bad-address = Nothing was changed: a form of address has up to { $limit } characters.
profile-bad-language = Nothing was changed: give the language as a code, such as en, de or pt-BR.
profile-bad-timezone = Nothing was changed: give the time zone by its name, such as Europe/Berlin.
profile-bad-verbosity = Nothing was changed: the verbosity is brief, normal or detailed.
profile-bad-keep = Nothing was changed: give a number of days, from 1, or "forever".
button-remove = Remove

## Channels

channel-always = Matins answers every message from a paired person here.
channel-mentions = Matins answers here only when it is mentioned or replied to.
channel-never = Matins answers no messages here.
channel-as-usual = Matins answers here as it does by default.
channel-model = Model: { $model }
channel-model-gone = Model: { $usual }, because { $model } is no longer in the settings.
channel-persona = Persona:
channel-no-persona = There is no persona.
channel-bad-persona = Nothing was changed: a persona has up to { $limit } characters.
channel-bad-model = Nothing was changed: the model must be one of { $models }.
channel-bad-answers = Nothing was changed: Matins answers on mentions, always, never, or as by default.
channel-answers-private = Nothing was changed: in a DM, Matins answers every message.
