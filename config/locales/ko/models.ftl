### Translated from English by a language model, and not reviewed by a native speaker.

## Which model answers

model-chosen-settings = matins.toml의 설정대로 { $model } 모델을 써요.
model-chosen-list = matins.toml의 설정대로 { $model } 모델을 먼저 쓰고, 그다음에 { $others } 순서로 써요.
model-chosen-key = { $key } 값이 설정되어 있어서 { $model } 모델을 써요.
model-chosen-ollama = Ollama가 실행 중이고 설정된 다른 모델이 없어서 { $model } 모델을 써요.
model-chosen-builtin = 설정된 키가 없고 채팅 모델이 있는 Ollama도 찾지 못해서 내장된 입문용 모델({ $model })을 써요.

## Mistakes in the settings

model-entry = { $path }, { $entry }번째 모델
model-name-needed = 이 제공자에는 모델 이름이 필요해요. `model = "…"` 줄을 추가해 주세요.
model-bad-url = { $name } 값이 웹 주소가 아니에요. http:// 또는 https:// 로 시작하는 주소로 설정해 주세요.
model-bad-key-env = `key_env`에는 키 자체가 아니라 변수 이름을 적어요. 키는 데이터 폴더의 .env 파일에 넣고 여기에는 그 이름을 적어 주세요.
model-builtin-unknown = { $name } 모델은 내장되어 있지 않아요. { $names } 중에서 고르거나 `model`을 빼 주세요.

## Why there was no answer

model-overflow = 모델이 받기에는 너무 길어요. 내용을 줄이거나, 대화를 새로 시작하거나, `context`가 더 큰 모델을 써 주세요.
model-no-key = { $model }에 키가 필요해요. 데이터 폴더의 .env 파일에 { $key } 값을 설정해 주세요.
model-wants-key = { $model } 모델의 서버({ $address })가 키를 요구해요. 키를 데이터 폴더의 .env 파일에 넣고 matins.toml의 `key_env`에 그 이름을 적어 주세요.
model-bad-key = { $model } 모델의 키가 거부됐어요. { $key }에 유효한 키를 넣어 주세요.
model-forbidden = { $model } 모델에 대한 접근이 거부됐어요. 키와 그 계정이 이 모델을 쓸 수 있는지 확인해 주세요.
model-no-credit = { $model } 모델의 계정에 크레딧이 없어요. 제공자에서 충전하거나 matins.toml에 다른 모델을 추가해 주세요.
model-unknown =
    { $provider ->
        [ollama] Ollama({ $address })에 { $id } 모델이 없어요. `ollama pull { $id }` 명령을 실행하거나 matins.toml의 `model`을 고쳐 주세요.
       *[other] 서버({ $address })에 { $id } 모델이 없어요. matins.toml의 `model`을 고쳐 주세요.
    }
model-wrong-address = 서버({ $address })의 응답이 { $model } 모델의 서버 같지 않아요. matins.toml의 `url`과 `provider`를 확인해 주세요.
model-rejected = { $model } 모델이 요청을 거부했어요(HTTP { $status }). 대화를 새로 시작해 보고, 또 그러면 matins.toml의 모델 항목을 확인해 주세요.
model-unsendable = { $model } 모델은 이런 요청을 받을 수 없어요. matins.toml에서 다른 모델을 골라 주세요.
model-declined = { $model } 모델이 답하기를 거절했어요. 다르게 표현해 보세요.
model-certificate = { $model } 모델의 서버({ $address }) 인증서를 신뢰할 수 없어요. matins.toml의 `url`을 확인하거나 발급자를 시스템 인증서에 추가해 주세요.
model-rate-limited = { $model } 모델이 요청 한도에 도달했어요. 잠시 뒤 다시 시도하거나 matins.toml에 모델을 하나 더 추가해 주세요.
model-overloaded = { $model } 모델이 과부하 상태예요. 잠시 뒤 다시 시도하거나 matins.toml에 모델을 하나 더 추가해 주세요.
model-server-error = { $model } 모델의 서버({ $address })에서 오류가 났어요. 잠시 뒤 다시 시도해 보고, 계속되면 서버의 로그나 상태 페이지를 확인해 주세요.
model-unreachable = { $model } 모델({ $address })에 연결할 수 없어요. 서버가 실행 중인지, 주소가 맞는지 확인해 주세요.
model-timed-out = { $model } 모델이 { $count }초 동안 답하지 않았어요. 다시 시도하거나 matins.toml의 `idle_timeout`을 늘려 주세요.
model-cut = { $model } 모델의 답이 중간에 끊겼어요. 다시 시도해 보고, 계속되면 서버 연결을 확인해 주세요.
model-empty = { $model } 모델이 빈 답을 보냈어요. 다시 물어보거나 matins.toml에서 다른 모델을 골라 주세요.
model-busy = { $model } 모델이 바빠요. { $count }초 뒤에 다시 시도하거나 matins.toml에 모델을 하나 더 추가해 주세요.
model-builtin-failed = 내장 모델을 실행하지 못했어요({ $reason }). 이 문제를 해결하거나 matins.toml에서 다른 모델을 연결해 주세요.

## Embedding servers

model-embedder-name-needed = 이 제공자를 쓰려면 matins.toml의 [embedder] 섹션에 `model`이 필요해요.
model-embedder-unreachable = 임베더 { $model }({ $address })에서 응답이 없어요. 임베더를 실행하거나 matins.toml의 url을 고쳐 주세요.
model-embedder-refused = 임베더 { $model }({ $address })에서 { $status } 응답이 왔어요. 이름과 키가 맞는지, 임베딩을 만드는 모델인지 확인해 주세요.
model-embedder-confused = 서버({ $address })가 { $model } 모델에 요청한 벡터를 주지 않았어요. matins.toml에서 임베더의 provider와 url을 확인해 주세요.
model-only-starter = 이 일을 하기에는 내장 모델이 너무 작아요. 키를 설정하거나, Ollama를 실행하거나, matins.toml에 모델을 추가해 주세요.

## Which models may be used

model-too-large = { $model } 모델에는 메모리가 { $needed } GB쯤 필요한데 여유는 { $free } GB예요. 더 작은 모델을 고르거나 matins.toml에서 `memory_gb`를 설정해 주세요.
model-none-allowed = { $path }: `local_only`나 `zero_spend` 때문에 목록의 모델을 하나도 쓸 수 없어요.
model-embedder-not-local = `local_only`나 `zero_spend`가 켜져 있으면 외부 임베더를 쓸 수 없어요. matins.toml에서 그 설정이나 임베더 중 하나를 빼 주세요.
model-owner-only = 여기 있는 모델은 소유자의 Claude Code 로그인뿐이라서 다른 사람에게는 답할 수 없어요. 소유자가 matins.toml에 다른 모델을 추가할 수 있어요.
model-cli-missing = PATH에 `claude` 프로그램이 없어요. Claude Code를 설치하거나 matins.toml에서 claude-cli를 빼 주세요.
model-cli-old = Claude Code가 2.1.248보다 오래된 버전이라 파일을 읽도록 유도될 수 있어요. 업데이트해 주세요.
model-cli-login = Claude Code에 로그인되어 있지 않아요. Matins를 실행하는 사용자로 `claude`를 실행해서 로그인해 주세요.
model-cli-ended = Claude Code가 답 없이 종료됐어요. `claude -p hello`가 동작하는지 확인해 주세요.
model-cli-tools = Claude Code가 제공한 도구가 Matins의 도구와 정확히 같지 않아서 중지했어요. Claude Code의 관리형 설정을 확인해 주세요.

## Budgets

amount-tokens = { $tokens }토큰
cap-all = 전체
cap-background = 백그라운드 작업
cap-person = { $name }의
cap-kind = { $kind } 실행
cap-day-reached = 오늘의 { $cap } 한도({ $amount })가 얼마 남지 않아 처리할 수 없어요. 소유자가 오늘 하루 한도를 올릴 수 있어요.
cap-month-reached = 이번 달의 { $cap } 한도({ $amount })가 얼마 남지 않아 처리할 수 없어요. 소유자가 오늘 하루 한도를 올릴 수 있어요.
cap-unchecked = 예산을 확인할 수 없어서 모델을 호출하지 않았어요({ $cause }).
