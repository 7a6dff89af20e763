### Translated from English by a language model, and not reviewed by a native speaker.

## Dry runs

dry-run-call = 이 인수로 { $tool } 도구를 호출할까요?
dry-run-read = 이것을 읽을까요?
dry-run-write = 이 파일을 바꿀까요?
dry-run-diff = 변경 내용:
dry-run-delete = 이 파일을 삭제할까요?
dry-run-sandbox = 샌드박스에서 실행할까요?
dry-run-host = 샌드박스 밖, 컴퓨터에서 직접 실행할까요?
dry-run-no-sandbox = 컴퓨터에서 직접 실행할까요? 지금은 샌드박스가 없어요. bubblewrap을 설치하면 쓸 수 있어요.
dry-run-fetch = 이 주소를 열까요?
dry-run-search = 웹에서 검색할까요?
dry-run-remember = 이 내용을 기억할까요?
dry-run-change-fact = 이 사실을 바꿀까요({ $action })?
dry-run-new-words = 바꿀 내용:

## Approvals

approval-for = { $name }님의 요청이고, 그분이 결과를 보게 돼요.
approval-outside-text = 여기서 외부의 글을 읽었고, 그 글이 이 일을 하도록 유도했을 수 있어서 여쭤봐요.
approval-agent = 요청한 곳: { $agent }.
approval-others-read = 답은 다른 사람도 읽는 채널로 가요.
approval-flaw = 실행하면 실패할 거예요: { $flaw }
approval-scope = "항상 허용"의 범위: { $tool } 도구, { $scope }.
approval-scope-exact = "항상 허용"은 이것과 똑같은 요청에만 적용돼요.
approval-consent = 소유자의 승인이 필요해요. 이 { $tool } 호출과 누가 요청했는지를 소유자에게 보여 줘도 될까요?
approval-forbidden = 정책에 따라 거부됐어요. 터미널에서 암호 문구를 입력하면 한 번만 예외로 허용할 수 있어요.
approval-cloud = { $cause } 이번 요청만 대화 기록, 불러온 기억과 함께 { $model } 모델로 보내도 될까요?
approval-waiting = 승인을 기다리는 중…
approval-given = 승인했어요.
approval-given-always = 승인했고, 앞으로도 허용해요. `/approve`나 `matins approvals`로 취소할 수 있어요.
approval-overridden = 이번만 예외로 허용했어요.
approval-rejected = 거절했어요. 아무것도 실행하지 않았어요.
approval-needs-passphrase = 터미널에서 암호 문구를 입력해야 해요: `matins approvals decide { $id } override`
approval-pending = 그 질문에 답할 때까지 더 진행하지 않아요.
# A grant is stored and matched by this text, so it is the same in every language.
scope-any-arguments = any arguments
grants-heading = 항상 허용한 것:
grants-entry = { $id } · { $tool }, 대상: { $holder }
grants-unknown = 그런 허용 항목은 없어요.
grants-revoked = 이제 다시 승인이 필요해요.
grants-in-channel = { $name }(채널에서)
passphrase-set = 암호 문구를 설정했어요.
passphrase-short = 암호 문구는 { $limit }자 이상이어야 해요.
passphrase-wrong = 암호 문구가 맞지 않아요.
passphrase-differs = 두 입력이 서로 달라서 바꾸지 않았어요.
passphrase-prompt = 암호 문구:
passphrase-prompt-new = 새 암호 문구:
passphrase-prompt-again = 한 번 더 입력:
guesses-locked = 너무 여러 번 틀렸어요. 10분 기다려 주세요.
button-approve = 승인
button-always = 항상 허용
button-ask-owner = 소유자에게 묻기
button-leave-refused = 거부 유지
button-override = 예외로 허용
button-use-cloud = 보내기
button-raise = 오늘만 올리기
button-lift = 긴급 잠금 해제

## Receipts, the ledger and the lockdown

receipt-done = 실행 기록 { $receipt }: `{ $action }`
receipt-undoable = 실행 기록 { $receipt }: `{ $action }` (되돌릴 수 있어요)
receipt-failed = 실행 기록 { $receipt }: `{ $action }` 실패
receipt-unknown = 실행 기록 { $receipt }: `{ $tool }` 실행이 중간에 끊겨서 적용됐는지 알 수 없어요
undo-nothing = 되돌릴 수 있는 그런 파일 변경은 없어요.
undo-changed-since = 그 뒤로 { $path } 파일이 바뀌어서 아무것도 되돌리지 않았어요.
undo-done = 실행 기록 { $receipt }번을 되돌렸어요:
ledger-empty = 아직 호출한 도구가 없어요.
ledger-intact = 원장은 온전해요. 항목 { $count }개, 마지막 해시 { $hash }
ledger-edited = 원장의 { $id }번 항목이 수정됐어요.
ledger-removed = 원장의 { $id }번 항목이 삭제됐어요.
lockdown-on = Matins가 긴급 잠금 상태예요. 소유자가 해제할 때까지 어떤 도구도 동작하지 않아요.
lockdown-off = 긴급 잠금을 해제했어요.

## Skills

skills-none = 스킬이 없어요. `matins skills add`에 폴더나 git URL을 넣어 추가할 수 있어요.
skills-approved = { $name }: 승인됨
skills-new = { $name }: `matins skills approve { $name }` 실행 전까지 비활성
skills-changed = { $name }: 변경됨, `matins skills approve { $name }` 실행 전까지 비활성
skills-broken = { $name }: { $cause }
skill-ask = { $name } 스킬을 승인할까요?
skill-source = 출처: { $source }
skill-revision = 커밋 { $revision }
skill-hash = SHA-256 { $hash }
skill-asks-for = 다음 도구를 요청해요. 쓸 때마다 평소처럼 권한 확인을 거쳐요:
skill-needs = 다음이 필요하다고 해요:
skill-scripts-read = 스크립트는 샌드박스에서 실행되고, 작업 공간을 읽기만 할 수 있어요:
skill-scripts-write = 스크립트는 샌드박스에서 실행되고, 묻지 않고 작업 공간을 바꿀 수 있어요:
skill-addresses = 다음 주소가 들어 있어요:
skill-installers = 주의하세요. 무언가를 내려받거나 디코딩해서 실행하라는 내용이 있어요.
skill-read-it = 먼저 읽어 보세요: { $path }
skill-approved = { $name } 스킬을 승인했어요.
skill-left-inert = 스킬은 비활성 상태로 남아요.
skill-removed = { $name } 스킬을 삭제했어요.
skill-disabled = { $name } 스킬을 비활성화했어요. 여기서 만든 스킬이라 파일은 남겨 둬요.
skill-started = { $name } 스킬을 써요.
skill-household-only = 스킬은 소유자와 가족만 쓸 수 있어요.
skill-unknown = 그런 스킬은 없어요.
skill-inert = { $name } 스킬은 소유자가 승인할 때까지 비활성 상태예요.
skill-changed = { $name } 스킬이 바뀌어서 소유자가 다시 승인할 때까지 비활성 상태예요.
skill-exists = 같은 이름({ $name })의 다른 스킬이 있으니 먼저 삭제해 주세요
skill-none-found = 거기에서 그런 스킬을 찾지 못했어요. 스킬은 SKILL.md가 있는 폴더예요.
skill-bad-source = 폴더도 git URL도 아니에요.
skill-no-git = git을 실행할 수 없으니 설치해 주세요
skill-git-failed = 저장소를 가져오지 못했어요. { $cause }
skill-no-file = SKILL.md가 없어요
skill-no-front-matter = SKILL.md가 두 --- 줄 사이의 프런트 매터로 시작하지 않아요
skill-bad-front-matter = SKILL.md의 프런트 매터가 올바르지 않아요: { $cause }
skill-bad-name = 이름은 소문자와 숫자로 { $limit }자까지 쓸 수 있고, 사이에는 하이픈을 하나씩만 넣을 수 있어요
skill-bad-description = 설명은 1자에서 { $limit }자까지여야 해요
skill-other-name = 폴더 이름이 스킬 이름({ $name })과 같아야 해요
skill-link = { $path } 파일은 링크나 장치라서 스킬에 넣을 수 없어요
skill-too-large = 파일이 { $files }개를 넘거나 크기가 { $megabytes } MB를 넘어요

## MCP

mcp-unusable = { $name } MCP 서버를 사용할 수 없어요
mcp-incomplete = "command"도 "url"도 없어요
mcp-sse = 예전 SSE 전송 방식은 지원하지 않으니 Streamable HTTP 주소를 적어 주세요
mcp-not-started = { $program } 프로그램을 시작하지 못했어요
mcp-no-answer = MCP 서버처럼 응답하지 않으니 mcp.json의 해당 항목을 확인해 주세요
mcp-no-tools = 도구 목록을 보내지 않았어요
mcp-slow = { $count }초 안에 준비되지 않았어요
mcp-agent = MCP로 연결된 다른 에이전트
mcp-waiting = 소유자에게 승인을 요청했어요. 승인하면 실행돼요.

## Money

raise-ask = 오늘 하루만 한도를 { $amount }만큼 올릴까요?
raise-done = 오늘의 한도를 올렸어요. 다시 물어보거나 "다시 생성"을 눌러 주세요.
usage-by-person = 사람별:
usage-by-kind = 실행 종류별:
usage-unpriced = 가격 정보 없음
usage-standing = 오늘은 { $daily } 중 { $today }, 이번 달은 { $monthly } 중 { $month } 썼어요.
# The charts' font has no Hangul, so what is drawn stays in English.
usage-chart-dollars = US dollars a day
usage-chart-tokens = Thousands of tokens a day
undo-in-part = 실행 기록 { $receipt }번은 완전히 되돌릴 수 없어요. 중간에 끊겼거나, 바뀐 파일이 보관하기에 너무 크거나 많았어요. 위에 나온 파일이 있다면 그 파일만 되돌렸어요.
