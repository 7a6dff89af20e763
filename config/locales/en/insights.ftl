feed-unread = The feed at { $host } could not be read: { $cause }
metric-up = up
metric-down = down
metric-hours = Writing at { $hours }
metric-shift = { $what } is { $way }: { $now } of { $all_now } messages this week, against { $before } of { $all_before } a week before.
metric-together = "{ $first }" and "{ $second }" come up on the same days (rank correlation { $correlation }).
metric-ends = { $count ->
        [one] 1 day
       *[other] { $count } days
    } until this ends on { $date }: { $text }
metric-date = { $count ->
        [one] 1 day
       *[other] { $count } days
    } until { $date }: { $text }
lesson-disliked = Answers to questions like "{ $question }" were marked down. Check memory and tools first, and say what is unsure.
insights-calm = Nothing stands out from noise in { $count ->
        [one] 1 message
       *[other] { $count } messages
    } of the last five weeks.
insights-heading = What stands out in { $count } messages, this week against the four before:
insights-dates = Coming up:
chart-topic = Messages a day: { $label }
chart-hours = Messages this week, by hour
insights-uninterpreted = The model did not interpret these: { $cause }
news-no-feeds = There are no feeds for you. The owner lists them under [news] in matins.toml.
news-none = There is no new story.
news-no-actions = No action items were drawn from these: { $cause }
slot-no-feeds = there are no feeds
button-drop = Drop
button-undo-rule = Undo rule
button-came-true = Came true
button-did-not = Did not
entry-by-matins = promised by Matins
entry-due = due { $date }
forecasts-unscored = Resolved: { $count }. There is a score from { $limit } on.
forecasts-score = Brier score over { $count } forecasts: { $brier }. Zero is perfect, and always saying 50% gives 0.25.
forecasts-band = Said { $said }%, and { $happened }% of { $count } came true.
entries-none = There are none.
entry-unknown = You have nothing with the number { $id }.
entry-source = It was said here:
entry-closed = That one is closed already.
today-reminders = Reminders
today-commitments = Commitments
today-approvals = Waiting for you
today-incidents = Incidents
today-forecasts = Did these come true?
today-failed = { $source } could not be read: { $cause }
today-clear = Nothing is due, waiting or broken.
slot-no-reason = there was no reason to
button-less = Less of this
nudge-headline = One thing
nudge-crowded = I mention it because { $count } things are due on the same day:
nudge-deadline = I mention it because it is nearly due:
nudge-clash = I mention it because these two are at nearly the same time:
nudge-stalled = I mention it because it is overdue, or has been open for a week:
nudge-forecast = I ask because the day of this forecast has passed. Did it come true?
nudge-muted = I will not speak up for that reason until { $date }.
lesson-learned = That has come up three times, so it is now rule { $id }: { $rule }
lesson-retired = This rule has not stopped the mistake, so I have retired it: { $rule }
lesson-off-topic = Answer the very question that was asked.
lesson-shallow = When detail is asked for, give it.
lesson-cold = Acknowledge how the person feels before anything else.
lesson-certain = Say how sure you are, and promise nothing that the evidence does not.
lesson-unproven = Call the tool first, and only then say that something is done.
lesson-citation = Cite only what you were shown.
lesson-json = Check that JSON is well formed.
lesson-headline = A lesson
