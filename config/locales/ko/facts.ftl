### Translated from English by a language model, and not reviewed by a native speaker.

## Facts

remember-done = 기억했어요.
remember-shared = 기억했고, 가족과 공유했어요.
remember-known = 이미 기억하고 있어요.
remember-empty = 내용이 비어 있어서 기억할 것이 없어요.
remember-too-long = 사실 하나는 { $limit }자까지예요. 더 긴 글은 파일로 저장해서 색인해 주세요.
remember-secret = 비밀번호나 키, 카드 번호로 보여요. 이런 것은 사실로 기억하지 않으니 비밀번호 관리자에 보관해 주세요.
learn-done = 현재 사실: { $count }개(이전: { $before }개).
facts-none = 아직 기억하고 있는 사실이 없어요.
facts-heading = 사실 { $count }개, { $pages }쪽 중 { $page }쪽:
facts-found = 일치하는 사실이에요:
fact-unknown = { $id }번 사실은 없어요.
fact-not-current = { $id }번 사실은 이제 유효하지 않아서 바꿀 수 없어요.
fact-not-household = 소유자와 가족만 사실을 가족과 공유할 수 있어요.
fact-bad-topic = 주제는 { $topics } 중 하나여야 해요.
fact-about = { $id }번 사실: { $topic }, { $since }부터, 확신도 { $confidence }%, 중요도 { $score }/5
fact-pinned = 고정됨
fact-shared = 공유됨
fact-until = { $until }까지
fact-held = 결정을 기다리는 중
fact-struck = 페이지에서 빠짐
fact-wrong = 정정됨
fact-source-message = { $date }에 보내신 메시지에서:
fact-source-gone = 지금은 보관하지 않는 { $date }의 메시지에서 나왔어요.
fact-source-page = { $date }에 위키에 적힌 내용이에요.
fact-source-direct = { $date }에 직접 말씀해 주셨어요.
fact-earlier = 그 전에는:
fact-share-ask = 가족과 공유할까요?
fact-now-shared = 가족과 공유했어요.
export-done = 제가 보관하고 있는 내용 전부예요.
button-previous = 이전
button-next = 다음
button-back = 뒤로
button-export = 내보내기
button-edit = 수정
button-pin = 고정
button-unpin = 고정 해제
button-share = 공유
button-unshare = 공유 해제

## Contradictions

contradiction-old = 두 내용이 모두 맞을 수는 없어요. { $date }부터 이렇게 알고 있었어요:
contradiction-new = 그런데 이번에는 이렇게 들었어요:
contradiction-replaced = 이전 사실을 새 사실로 바꿨어요.
contradiction-kept = 두 사실을 모두 남겼어요.
contradiction-discarded = 새 사실을 버렸어요.
button-replace = 바꾸기
button-keep-both = 둘 다 남기기
button-discard = 버리기

## Forgetting

forget-empty = 잊을 내용에 들어 있는 단어를 알려 주세요.
forget-too-long = 잊을 내용을 { $limit }자 이내로 알려 주세요.
forget-nothing = 일치하는 내용을 갖고 있지 않아요.
forget-preview = 다음 내용이 영구히 삭제돼요.
forget-facts = 사실과 요약: { $count }개
forget-messages = 보내신 메시지(첨부 파일 포함): { $count }개
forget-imported = 가져온 메시지: { $count }개
forget-more = …외 { $count }개.
forget-copies = 그 내용이 담긴 제 답({ $count }개)과 페이지, 요약, 색인에 남은 흔적도 삭제돼요. Discord에 있는 메시지는 그대로 남아요.
forget-files = 파일 { $count }개에도 들어 있는데, 파일은 제가 바꾸지 않아요: { $files }. 파일을 고치거나 삭제한 뒤 다시 잊으라고 해 주세요.
forget-others = 다른 사람이 한 말({ $count }개)에도 나오는데, 그건 본인만 삭제할 수 있어요.
forget-lingering = 다른 기록에 그 내용의 단어가 아직 남아 있어요: { $words }. 그것도 지우려면 해당 단어를 잊으라고 해 주세요.
forget-working = 잊는 중…
forget-done = 잊었어요.
forget-done-traces-later = 잊었어요. 디스크에 남은 마지막 흔적은 몇 분 동안 대화가 없을 때 지워져요.
button-forget = 잊기

## The wiki

wiki-empty = 아직 페이지가 없어요. 첫 사실이 생기면 페이지도 만들어져요.
wiki-pages = 페이지 { $count }개:
wiki-no-page = 그런 페이지는 없어요. 첫 사실이 생기면 페이지도 만들어져요.
wiki-no-version = { $name } 페이지에는 { $version }번 버전이 없어요.
wiki-restored = { $version }번 버전을 복원했어요.
wiki-index = 목차
wiki-log = 변경 기록
# A page's past facts are found by this heading, so it is the same in every language.
wiki-earlier = Earlier
wiki-past = { $text } ({ $since }부터 { $until }까지)
wiki-source = { $id }번 사실, { $name } 제공, { $date }, { $place }.
wiki-source-message = 메시지에서
wiki-source-terminal = 대화에서
wiki-source-direct = 직접 알려 줌
wiki-cause-facts = 사실이 바뀜
wiki-cause-hand = 직접 수정함
wiki-cause-synthesis = 다시 작성함
wiki-cause-restore = 복원함
wiki-too-large = { $limit } MB보다 커서 그대로 뒀어요
wiki-no-topics = 주제가 없어서 마지막 정상 주제를 그대로 써요
wiki-bad-topic = "{ $name }"은(는) 주제나 폴더의 이름으로 쓸 수 없어서 마지막 정상 주제를 그대로 써요
wiki-unusable = { $count }번 시도했지만 모델이 쓸 만한 답을 주지 않았어요. 잃어버린 내용은 없어요.
synthesis-nothing = 마지막으로 다시 작성한 뒤로 바뀐 페이지가 없어요.
synthesis-done = { $count ->
        [0] 다시 작성한 페이지가 없어요.
       *[other] 다시 작성한 페이지: { $pages }.
    }
synthesis-rejected = 다시 작성할 때마다 사실이 빠지거나 바뀌어서 그대로 둔 페이지: { $pages }.
lint-clean = 페이지에 문제가 없어요.
lint-unreviewed = 새 사실에 모순이 있는지는 확인하지 못했어요. { $cause }
lint-contradiction = { $page } 페이지에 결정이 필요한 모순이 있어요:
lint-stale = { $page } 페이지에 지금은 맞지 않을 수 있는 내용이 있어요:
lint-orphan = { $page } 페이지로 연결되는 페이지가 없어요.
lint-broken-link = { $page } 페이지에 없는 페이지로 가는 링크가 있어요:
