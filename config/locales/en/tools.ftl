## Dry runs

dry-run-call = Call { $tool } with these arguments?
dry-run-read = Read this?
dry-run-write = Change this file?
dry-run-diff = The change:
dry-run-delete = Delete this file?
dry-run-sandbox = Run this in the sandbox?
dry-run-host = Run this on the machine itself, outside the sandbox?
dry-run-no-sandbox = Run this on the machine itself? There is no sandbox, which installing bubblewrap would give.
dry-run-fetch = Open this address?
dry-run-search = Search the web for this?
dry-run-remember = Remember this?
dry-run-change-fact = Change this fact ({ $action })?
dry-run-new-words = To:

## Approvals

approval-for = { $name } asks for this, and will see the result.
approval-outside-text = I ask because I have read outside text here, which may have put me up to it.
approval-agent = It is asked for by { $agent }.
approval-others-read = The answer goes to a channel that others read.
approval-flaw = It would fail: { $flaw }
approval-scope = "Always allow" covers { $tool } for { $scope }.
approval-scope-exact = "Always allow" covers exactly this.
approval-consent = This needs the owner's approval. May I show them this call of { $tool }, and that it is yours?
approval-forbidden = The policy refuses this. You can override that once, with your passphrase, in the terminal.
approval-cloud = { $cause } May I send this one request, with its history and recalled memory, to { $model }?
approval-waiting = Waiting for approval…
approval-given = Approved.
approval-given-always = Approved, and allowed from now on. `/approve` or `matins approvals` revokes that.
approval-overridden = Overridden, this once.
approval-rejected = Rejected. Nothing was done.
approval-needs-passphrase = That takes your passphrase, in the terminal: `matins approvals decide { $id } override`
approval-pending = Nothing more happens until that is answered.
scope-any-arguments = any arguments
grants-heading = Always allowed:
grants-entry = { $id } · { $tool }, for { $holder }
grants-unknown = You have no such grant.
grants-revoked = That needs approval again.
grants-in-channel = { $name } in a channel
passphrase-set = The passphrase is set.
passphrase-short = A passphrase has at least { $limit } characters.
passphrase-wrong = That is not the passphrase.
passphrase-differs = The two differ, so nothing was changed.
passphrase-prompt = Passphrase:
passphrase-prompt-new = New passphrase:
passphrase-prompt-again = The same again:
guesses-locked = There were too many wrong tries, so wait ten minutes.
button-approve = Approve
button-always = Always allow this
button-ask-owner = Ask the owner
button-leave-refused = Leave it refused
button-override = Override
button-use-cloud = Send it
button-raise = Raise for today
button-lift = Lift the lockdown

## Receipts, the ledger and the lockdown

receipt-done = Receipt { $receipt }: `{ $action }`
receipt-undoable = Receipt { $receipt }: `{ $action }` (can be undone)
receipt-failed = Receipt { $receipt }: `{ $action }` failed
receipt-unknown = Receipt { $receipt }: `{ $tool }` was cut off, and may or may not have taken effect
undo-nothing = You have no such file change to undo.
undo-changed-since = Nothing was undone, because { $path } has changed since.
undo-done = Receipt { $receipt } is undone:
ledger-empty = No tool has been called yet.
ledger-intact = The ledger is intact: { $count } entries, ending in { $hash }
ledger-edited = Entry { $id } of the ledger has been edited.
ledger-removed = Entry { $id } of the ledger has been removed.
lockdown-on = Matins is locked down: no tool has any effect until the owner lifts that.
lockdown-off = The lockdown is lifted.

## Skills

skills-none = There are no skills. `matins skills add` takes a folder or a git URL.
skills-approved = { $name }: approved
skills-new = { $name }: inert until `matins skills approve { $name }`
skills-changed = { $name }: changed, and inert until `matins skills approve { $name }`
skills-broken = { $name }: { $cause }
skill-ask = Approve the skill { $name }?
skill-source = From { $source }
skill-revision = Commit { $revision }
skill-hash = SHA-256 { $hash }
skill-asks-for = It asks for these tools, each use of which still passes the gate:
skill-needs = It says that it needs:
skill-scripts-read = Its scripts run in the sandbox, and can only read the workspace:
skill-scripts-write = Its scripts run in the sandbox, and may change the workspace unasked:
skill-addresses = It names these addresses:
skill-installers = Beware: it tells the reader to download or decode something and run it.
skill-read-it = Read it first, in { $path }
skill-approved = The skill { $name } is approved.
skill-left-inert = The skill stays inert.
skill-removed = The skill { $name } is removed.
skill-disabled = The skill { $name } is inert. It was written here, so its files stay.
skill-started = Using { $name }.
skill-household-only = Skills are for the owner and family.
skill-unknown = There is no such skill.
skill-inert = The skill { $name } is inert until the owner approves it.
skill-changed = The skill { $name } has changed, and is inert until the owner approves it again.
skill-exists = another skill is called { $name }, so remove that first
skill-none-found = No such skill was found there. A skill is a folder with a SKILL.md.
skill-bad-source = That is neither a folder nor a git URL.
skill-no-git = git could not be started, so install it
skill-git-failed = The repository could not be fetched. { $cause }
skill-no-file = it has no SKILL.md
skill-no-front-matter = SKILL.md does not begin with front matter between two lines of ---
skill-bad-front-matter = the front matter of SKILL.md is invalid: { $cause }
skill-bad-name = its name must be up to { $limit } lower-case letters and digits, with single hyphens between them
skill-bad-description = its description must have 1 to { $limit } characters
skill-other-name = its folder must have its name, { $name }
skill-link = { $path } is a link or a device, which a skill may not hold
skill-too-large = it has more than { $files } files or { $megabytes } MB

## MCP

mcp-unusable = The MCP server { $name } cannot be used
mcp-incomplete = it has neither a "command" nor a "url"
mcp-sse = the old SSE transport is not supported, so give its streamable HTTP address
mcp-not-started = { $program } could not be started
mcp-no-answer = it did not answer as an MCP server does, so check its entry in mcp.json
mcp-no-tools = it did not list its tools
mcp-slow = it was not ready within { $count } seconds
mcp-agent = another agent, over MCP
mcp-waiting = The owner has been asked to approve this. It will be done if they do.

## Money

raise-ask = Raise it by { $amount }, for today only?
raise-done = The cap is raised for today. Ask again, or press Regenerate.
usage-by-person = By person:
usage-by-kind = By kind of run:
usage-unpriced = no known price
usage-standing = Today { $today } of { $daily }, this month { $month } of { $monthly }.
usage-chart-dollars = US dollars a day
usage-chart-tokens = Thousands of tokens a day
undo-in-part = Receipt { $receipt } cannot be undone in full: it was cut off, or changed files that were too large or too many to keep. Only the files above, if any, were put back.
