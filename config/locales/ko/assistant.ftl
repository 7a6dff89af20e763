### Translated from English by a language model, and not reviewed by a native speaker.

## The data folder and settings

home-unknown = 데이터를 둘 홈 폴더가 없어요. MATINS_HOME을 설정해 주세요.
home-unusable = { $path } 폴더를 데이터 폴더로 쓸 수 없어요(MATINS_HOME으로 다른 폴더를 지정할 수 있어요)
secrets-bad-entry = { $line }행이 NAME=value 형식이 아니에요. 공백, 따옴표, $, #이 든 값은 작은따옴표로 감싸세요.
secrets-dollar = { $name } 값에서 $와 그 뒤 단어가 설정되지 않은 변수로 취급되어 빠져요. 값을 작은따옴표로 감싸세요.
settings-kept = 수정한 내용을 적용하지 못해서 마지막 정상 설정을 그대로 써요. { $cause }
settings-need-restart = 새 임베더는 다음에 시작할 때부터 써요. 나머지 설정은 적용됐어요.
secrets-unset = { $name } 값이 환경 변수에도 .env에도 없어요
settings-bad-amount = 0 이상의 숫자여야 해요
settings-bad-folder = / 또는 ~로 시작하는 경로여야 해요
settings-bad-mcp = { $line }행 { $column }열: "mcpServers"가 있는 JSON이어야 해요. 서버마다 "command"나 "url"이 필요하고, "args", "env", "headers"에는 문자열만 쓸 수 있어요
settings-bad-url = http:// 또는 https:// 로 시작하는 주소여야 해요

## Conversations

# This is also the word that Matins listens for in a meeting.
author-matins = Matins
author-owner = 소유자
ask-empty = 질문이 없어요. 인수나 표준 입력으로 넣어 주세요.
ask-too-long = 질문이 { $limit } MB보다 길어요. 파일로 저장한 뒤 `matins index`를 써 주세요.
turn-busy = 모델이 바빠서 { $count }분쯤 뒤에 여기에 답할게요.
turn-stopped = 중지했어요.
turn-offline = 하루 넘게 오프라인이어서 보내신 메시지 { $count }개를 놓쳤어요. 아직 답이 필요하면 다시 물어봐 주세요.
turn-crashed = 제 쪽 오류로 답하지 못했어요({ $cause }). 다시 시도해 보고, 계속되면 로그를 확인해 주세요.
turn-starter = 이 답은 내장된 입문용 모델이 썼어요. 작은 모델이라 자주 틀려요. 더 나은 모델을 쓰려면 ANTHROPIC_API_KEY나 OPENAI_API_KEY를 설정하거나, Ollama를 실행하거나, matins.toml에 모델을 추가해 주세요.
answer-only-markup = 모델이 읽을 수 없는 도구 호출만 계속 썼어요. 다시 시도하거나 도구를 지원하는 모델을 골라 주세요.
answer-out-of-steps = 모델이 { $count }차례가 지나도록 도구만 호출했어요. 질문의 범위를 좁혀 주세요.
answer-question-shortened = 메시지가 너무 길어서 모델이 중간 부분을 보지 못했어요.
answer-images-unseen = 이 모델은 이미지를 볼 수 없어요. matins.toml에 vision 역할의 모델을 추가해 주세요.
answer-kept-local = 답할 수 있는 로컬 모델이 없었고, 요청을 외부로 보내지는 않았어요.
answer-capped = { $model } 모델이 대신 답했어요. { $cause }
answer-cut-short = 모델이 길이 제한에 도달했어요. 계속해 달라고 말해 주세요.
attachment-indexed = { $name } 파일을 색인했어요(문단 { $count }개).
attachment-unread = { $name } 파일은 읽지 않았어요: { $reason }.
attachment-too-large = { $limit } MB보다 커요
attachment-unreachable = 내려받지 못했으니 다시 보내 주세요
reply-withheld = 비공개 기억을 바탕으로 한 답인데, 질문하신 채널을 이제 다른 사람도 읽을 수 있어서 여기로 보냈어요.
stop-done = 중지했어요.
stop-nothing = 중지할 것이 없어요.
clear-done = 대화를 새로 시작해요. 지난 내용은 계속 검색할 수 있어요.
clear-not-yours = 게스트는 자신의 DM에서만 대화를 새로 시작할 수 있어요.
control-not-yours = 질문한 사람만 할 수 있어요.
control-unknown-reply = 그 답은 이제 남아 있지 않아요. 다시 물어봐 주세요.
control-question-deleted = 원래 메시지가 삭제됐어요. 다시 물어봐 주세요.

## Memory

search-bad-limit = 개수는 1에서 { $limit } 사이여야 해요.
search-nothing = 아무것도 찾지 못했어요.
source-fact = 사실
source-fact-since = { $name } 제공, { $since }부터
source-fact-past = { $name } 제공, { $since }부터 { $until }까지 유효
source-conversation = 대화
source-page = { $page }쪽
sources-cited = 출처
sources-consulted = 참고한 자료
index-no-such-path = { $path } 경로를 색인할 수 없어요
index-keywords-only = 파일을 키워드로는 찾을 수 있지만 의미로는 아직 찾을 수 없어요
index-no-text = 텍스트가 없어요
index-unsupported = Matins가 읽을 수 있는 형식이 아니에요
index-key-file = 키나 비밀번호 파일로 보여요
index-odd-name = 이름이 올바른 유니코드가 아니에요
index-only-pictures = 텍스트 없이 그림만 있고, { $cause }
index-some-pictures = 그림으로 된 { $count }쪽은 읽지 못했어요: { $cause }.
index-nothing-reads-pictures = 그림을 읽을 수단이 없어요. Tesseract를 설치하거나 모델에 vision 역할을 주세요
index-unavailable = 없어졌거나 마운트되지 않아서 파일을 이전 그대로 뒀어요. `matins index --remove`로 지울 수 있어요
index-partly-unavailable = { $path } 경로가 있던 디스크가 마운트되지 않아서 파일을 이전 그대로 뒀어요
index-unwatched = 변경을 감시할 수 없어서({ $cause }) 네 시간마다만 반영해요
index-inside-root = { $path } 경로는 { $root }의 일부예요. 그 폴더를 색인에서 빼거나, 그곳의 .gitignore에 이 경로를 적어 주세요.
index-would-share = { $path } 경로는 공유 폴더 { $root } 안에 있어서 함께 공유돼요. 먼저 밖으로 옮겨 주세요.
index-data-folder = Matins의 데이터 폴더는 색인할 수 없어요.
index-not-a-root = { $path } 경로는 색인되어 있지 않아요.
import-unreadable = { $path } 파일을 가져올 수 없어요
import-empty = { $path }에 메시지가 없어요.
read-failed = { $path } 파일을 읽을 수 없어요: { $reason }.
index-link = 링크예요. 링크가 가리키는 대상을 색인해 주세요

## Status and usage

status-serving = Matins { $version } 버전이 { $uptime } 동안 실행 중이에요.
status-not-serving = Matins { $version } 버전이 실행 중이 아니에요. `matins serve`로 시작할 수 있어요.
status-discord-off = Discord가 꺼져 있어요.
status-discord-connecting = Discord에 연결하고 있어요.
status-discord-connected = Discord에 연결되어 있어요.
status-discord-reconnecting = Discord에 다시 연결하고 있어요. 놓친 메시지에도 답할게요.
status-memory = 기억에 문단 { $count }개({ $megabytes } MB)가 있어요. 색인한 파일: { $files }개.
status-embedding = 아직 키워드로만 찾을 수 있는 문단: { $count }개.
status-embedder = 의미 검색에는 { $name } 모델을 써요.
status-next-embedder = 모두 다시 임베딩하고 나면 { $name } 모델로 바뀌어요.
status-no-embedder = 키워드로만 검색해요.
status-unread-files = 끝까지 읽지 못한 파일: { $count }개. 그 폴더에 `matins index`를 실행하면 이유를 알 수 있어요.
status-database-fault = 데이터베이스에 쓸 수 없어요({ $cause }). 디스크를 확인해 주세요. 해결될 때까지는 답할 수 없어요.
status-open-runs = 진행 중이거나 대기 중인 답변: { $count }개.
status-open-questions = 답을 기다리는 질문: { $count }개. `matins approvals`로 볼 수 있어요.
status-unlearned = 아직 사실을 뽑아내지 않은 메시지: { $count }개. `matins memory learn`으로 지금 처리할 수 있어요.
status-replies-waiting = 전송을 기다리는 답: { $count }개.
status-replies-refused = Discord가 거부한 답: { $count }개.
usage-none = 최근 { $count }일 동안 모델을 호출하지 않았어요.
usage-heading = 최근 { $count }일 동안의 모델 사용량:
usage-line = { $name }: { $cost }, 호출 { $count }번(실패 { $failed }번), 입력 { $input }토큰(캐시 { $cached }%), 출력 { $output }토큰
