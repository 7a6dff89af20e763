## Facts

remember-done = Remembered.
remember-shared = Remembered, and shared with the household.
remember-known = I already remember that.
remember-empty = There is nothing to remember: the text is empty.
remember-too-long = A fact holds up to { $limit } characters: save longer text as a file and index it.
remember-secret = That looks like a password, key or card number, which I never keep as a fact. A password manager is the place for it.
learn-done = Your current facts: { $count } (before: { $before }).
facts-none = I hold no facts about you yet.
facts-heading = { $count ->
        [one] One fact
       *[other] { $count } facts
    }, page { $page } of { $pages }:
facts-found = These facts match:
fact-unknown = You have no fact { $id }.
fact-not-current = Fact { $id } no longer holds, so it cannot be changed.
fact-not-household = Only the owner and family can share facts with the household.
fact-bad-topic = The topic must be one of { $topics }.
fact-about = Fact { $id }: { $topic }, since { $since }, confidence { $confidence }%, importance { $score } of 5
fact-pinned = pinned
fact-shared = shared
fact-until = until { $until }
fact-held = waiting for your ruling
fact-struck = taken off its page
fact-wrong = corrected
fact-source-message = From your message of { $date }:
fact-source-gone = From a message of { $date } that is no longer kept.
fact-source-page = Written into the wiki on { $date }.
fact-source-direct = You told me outright on { $date }.
fact-earlier = Before it:
fact-share-ask = Share this with the household?
fact-now-shared = It is shared with the household.
export-done = This is all that I hold of yours.
button-previous = Previous
button-next = Next
button-back = Back
button-export = Export
button-edit = Edit
button-pin = Pin
button-unpin = Unpin
button-share = Share
button-unshare = Unshare

## Contradictions

contradiction-old = These cannot both be true. Since { $date } I have believed:
contradiction-new = But I have now heard:
contradiction-replaced = The new fact has replaced the old one.
contradiction-kept = Both facts are kept.
contradiction-discarded = The new fact was discarded.
button-replace = Replace
button-keep-both = Keep both
button-discard = Discard

## Forgetting

forget-empty = Say what to forget, in words that occur in it.
forget-too-long = Say what to forget in up to { $limit } characters.
forget-nothing = I hold nothing of yours that matches.
forget-preview = This will be removed for good.
forget-facts = Facts and digests: { $count }
forget-messages = Your messages, with their files: { $count }
forget-imported = Imported messages: { $count }
forget-more = …and { $count } more.
forget-copies = So will my replies that hold it ({ $count }), and its traces in pages, summaries and indexes. Messages on Discord itself stay.
forget-files = It is also in files ({ $count }), which I do not change: { $files }. Edit or remove them, then forget it again.
forget-others = It also comes up in what other people said ({ $count }), which only they can remove.
forget-lingering = Other things of yours still have these words from it: { $words }. Forget a word to remove those too.
forget-working = Forgetting…
forget-done = Forgotten.
forget-done-traces-later = Forgotten. Its last traces on the disk go once nobody has written for a few minutes.
button-forget = Forget

## The wiki

wiki-empty = There are no pages yet. Each appears with its first fact.
wiki-pages = { $count ->
        [one] One page
       *[other] { $count } pages
    }:
wiki-no-page = You have no such page. Each appears with its first fact.
wiki-no-version = The page { $name } has no version { $version }.
wiki-restored = Version { $version } is restored.
wiki-index = Index
wiki-log = Change log
wiki-earlier = Earlier
wiki-past = { $text } ({ $since } to { $until })
wiki-source = Fact { $id }, from { $name } on { $date }, { $place }.
wiki-source-message = in a message
wiki-source-terminal = in a conversation
wiki-source-direct = stated outright
wiki-cause-facts = facts changed
wiki-cause-hand = edited by hand
wiki-cause-synthesis = rewritten
wiki-cause-restore = restored
wiki-too-large = it is larger than { $limit } MB, so it is left as it is
wiki-no-topics = it has no topics, so the last good ones stay in force
wiki-bad-topic = "{ $name }" cannot be the name of a topic or a folder, so the last good topics stay in force
wiki-unusable = The model gave no usable answer in { $count } tries. Nothing was lost.
synthesis-nothing = None of your pages has changed since it was last rewritten.
synthesis-done = { $count ->
        [0] No page was rewritten.
       *[other] Rewritten: { $pages }.
    }
synthesis-rejected = These stay as they were, because each rewrite dropped or changed a fact: { $pages }.
lint-clean = Nothing is wrong with your pages.
lint-unreviewed = New facts were not checked for contradictions. { $cause }
lint-contradiction = { $page } has a contradiction, which waits for your ruling:
lint-stale = { $page } has a claim that may be out of date:
lint-orphan = No page links to { $page }.
lint-broken-link = { $page } links to a page that does not exist:
