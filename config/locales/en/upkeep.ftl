check-ok = ok
check-note = note
check-fixed = fixed
check-failed = FAILED
check-no-sandbox = there is none, so every command needs approval: install bubblewrap
check-sandbox = a command has run in it
check-charts = one was drawn
doctor-can-fix = `matins doctor --fix` can repair some of this.
button-fix = Repair
doctor-failed = These need attention: { $names }.
check-model-failed = the last call to { $model } failed
check-model-quiet = no recent call to { $model } has ended in failure
check-model = { $model } answers
check-no-database = its file is gone: `matins restore` brings back a backup
check-database-damaged = it is damaged ({ $flaw }): stop Matins and run `matins restore`
check-database = it is whole, and can be written
check-index = it is whole, with { $count ->
        [one] 1 passage
       *[other] { $count } passages
    }
check-disk = { $free } is free
check-disk-low = only { $detail }
check-secrets = nobody else can change .env
check-secrets-open = .env had the mode { $mode }, which lets others change it
check-files = jobs: { $jobs }, watches: { $watches }
check-ledger = its { $count ->
        [one] 1 entry is
       *[other] { $count } entries are
    } intact
check-search-empty = there is no passage to look for yet
check-search-failed = a stored passage was not found by its own words
check-search = a stored passage was found
check-alerts = none is undeliverable
alerts-dead = { $count ->
        [one] 1 alert
       *[other] { $count } alerts
    } could not be delivered: see `matins alerts`.
button-back-up = Back up now
audit-calm = Nothing needs you.
audit-needs-you = Needs you:
audit-incidents = Incidents: { $open } open, { $closed } over. Repairs: { $worked } of { $tried } worked.
audit-incident = { $headline }: over after { $length }
audit-slower = ; it takes { $now }, against { $then } in the week before
audit-unrecorded = { $count ->
        [one] 1 slot has
       *[other] { $count } slots have
    } come due with no outcome yet. Is `matins serve` running?
audit-trend = { $now }% succeeded, against { $then }% in the week before.
audit-jobs = Jobs in the last 24 hours: { $due } due by the clock. In all, { $outcomes }.
audit-messages = Messages: { $waiting } waiting, { $refused } refused. Alerts: { $held } waiting, { $dead } undeliverable.
audit-disk-full = At this rate it is full in { $count ->
        [one] 1 day
       *[other] { $count } days
    }.
audit-disk-unknown = A forecast needs another day.
audit-disk-steady = It is not filling up.
audit-disk = Disk: { $free } free, and Matins takes { $own }. { $forecast }
audit-spend = Spend: { $cost } on { $count ->
        [one] 1 model call
       *[other] { $count } model calls
    }.
chart-ran = ran
chart-failed = failed or interrupted
chart-missed = missed
chart-skipped = skipped
chart-night = Jobs in each of the last 24 hours
dashboard-next = Next is { $name }, in { $length }.
dashboard-jobs = Jobs: { $jobs }, of which { $paused } paused.
dashboard-watches = Watches: { $watches }. Open incidents: { $incidents }.
dashboard-no-backup = There is no backup yet.
dashboard-backup = The last backup is { $age } old.
lounge-empty = Nothing is running.
retention-done = Outputs dropped: { $outputs }. Records dropped: { $rows }. Logs cut: { $logs }.
backup-no-database = there is no database in it
backup-damaged = { $path } is damaged, or no backup of Matins
backup-incomplete = it lacks some of what was put in
backup-locked = That backup is encrypted, and no key that was given opens it. Set MATINS_BACKUP_PASSPHRASE, or give --identity FILE.
backup-bad-recipient = backup.recipient must be an age public key, which begins with age1.
backup-no-folder = The backup folder { $path } cannot be used
backup-done = Backed up to { $path } ({ $size }), and verified by restoring it.
backup-plain = It is not encrypted, so it leaves out your keys.
backup-gone = { $path } is gone
backup-old = the latest is { $age } old
check-backup = the latest is { $age } old, and is as it was when it was verified
check-no-backup = there is none yet
data-too-new = { $path } was written by a newer version of Matins, and has been left as it is. Use that version, or restore a backup from before it.
data-unreadable = { $path } cannot be read; `matins restore` brings back a backup
snapshot-failed = No snapshot could be taken, so the data was not upgraded
restore-done = Restored the backup of { $time }. What it replaced, with every reminder and fact from after that time, is in { $path }.
restore-retracted = { $count ->
        [one] 1 later removal or revocation was
       *[other] { $count } later removals and revocations were
    } applied again.
restore-withdrawn = This was withdrawn when a backup was restored.
when-short-month = February has no such day. Say the 28th, or the 31st for the last day of each month.
worker-bad-settings = Its settings cannot be read. `matins status` says where the mistake is.
restore-links = These were links, and are now copies from the backup: { $names }. What they led to is untouched.
slot-restored = it was due before a backup was restored, and may have run
audit-missed = { $count ->
        [one] 1 slot was
       *[other] { $count } slots were
    } missed while Matins was down or asleep.
restore-done-fresh = Restored the backup of { $time }.
