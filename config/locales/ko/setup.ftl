### Translated from English by a language model, and not reviewed by a native speaker.

setup-no-answer = 답을 받지 못해서 설정을 멈췄어요. 지금까지 안내한 내용은 저장됐어요. `matins setup --yes`는 아무것도 묻지 않아요.
setup-interrupted = 설정을 멈췄어요. 지금까지 안내한 내용은 저장됐고, `matins setup`으로 이어서 할 수 있어요.
setup-yes-or-no = y나 n으로 답해 주세요.
setup-bad-secret = { $name } 값에는 작은따옴표나 줄바꿈을 넣을 수 없어서 저장하지 않았어요.
setup-shadowed = 이 셸의 { $name } 값이 대신 쓰이게 돼요. 그 값을 고치거나 해제한 뒤 설정을 다시 실행해 주세요.
setup-not-restored = { $path } 파일을 원래대로 되돌리지 못했어요: { $cause }
setup-token-how = https://discord.com/developers/applications 에서 애플리케이션을 만들어 주세요. Bot에서 Message Content 인텐트를 켠 다음, 토큰을 재설정하고 복사해 주세요.
setup-ask-token = 봇의 토큰을 붙여 넣어 주세요(화면에 보이지 않아요. Discord를 쓰지 않으려면 Enter):
setup-token-missing = 봇의 토큰을 DISCORD_TOKEN 변수에 넣거나 --no-discord를 붙여 주세요.
setup-token-refused = Discord가 토큰을 거부했어요. 개발자 포털의 Bot에서 재설정하고 빠짐없이 복사해 주세요.
setup-no-discord = Discord는 쓰지 않아요. `matins chat`으로 터미널에서 Matins와 대화할 수 있어요.
setup-bot = Discord가 { $name }의 토큰을 확인했어요. 봇의 소유자인 { $owner }님이 Matins의 소유자예요.
setup-no-intent = Message Content 인텐트가 꺼져 있어서 봇이 DM과 멘션만 읽어요. { $url } 에서 켠 뒤 설정을 다시 실행해 주세요.
setup-invite = 봇을 내 서버에 초대해 주세요. 봇이 서버에 있고 Matins가 실행 중이면 DM을 보낼 수 있어요: { $url }
setup-model-how = 모델을 찾지 못했어요. 내장 모델은 계정이 필요 없지만 도구를 쓰기에는 너무 작아요. Ollama를 쓰려면 Ollama를 실행한 뒤 설정을 다시 실행하고, 다른 서버를 쓰려면 `matins setup --help`를 봐 주세요.
setup-ask-key = Anthropic이나 OpenAI의 API 키를 붙여 넣어 주세요(화면에 보이지 않아요. 건너뛰려면 Enter):
setup-ask-named-key = { $name }의 키를 붙여 넣어 주세요(화면에 보이지 않아요):
setup-key-unknown = Anthropic 키도 OpenAI 키도 아니어서 어디에도 보내지 않았어요. 다른 서버에는 --provider, --model-url, --key-env를 써 주세요.
setup-key-missing = 키를 { $name } 변수에 넣어 주세요.
setup-bad-key-env = --key-env에는 키 자체가 아니라 대문자로 된 변수 이름을 적어요.
setup-model-works = { $model } 모델이 응답해요.
setup-model-failed = 모델이 응답하지 않아서 모델 설정은 저장하지 않았어요: { $cause }
setup-model-starter = 내장 모델이 답해요. 첫 질문을 할 때 내려받는데, `matins fetch-models`로 지금 받을 수도 있어요.
setup-cap = 모델 지출은 하루 ${ $daily }, 한 달 ${ $monthly }에서 멈춰요. --daily-cap과 --monthly-cap으로 바꿀 수 있어요.
setup-ask-push = Discord가 안 될 때도 알림을 받으려면 ntfy 토픽이나 Slack 웹훅의 주소를 붙여 넣어 주세요(화면에 보이지 않아요. 건너뛰려면 Enter):
setup-push-missing = 알림 경로의 주소를 { $name } 변수에 넣어 주세요.
setup-push-headline = Matins의 테스트 알림
setup-push-text = 심각한 알림은 여기로 와요.
setup-push-sent = { $name } 경로로 테스트 알림을 보냈어요.
setup-push-failed = 테스트 알림이 전달되지 않아서 경로를 저장하지 않았어요: { $cause }
setup-push-other-kind = 설정에서 이미 { $name } 종류의 경로를 만들었어요. { $kind } 종류를 쓰려면 먼저 { $path }에서 그 경로를 지워 주세요.
setup-push-kept = 알림은 { $names } 경로로도 가요. `matins alert TEXT --severity critical`로 시험해 볼 수 있어요.
setup-push-none = 알림을 보낼 푸시 경로는 설정하지 않았어요.
setup-ask-backup = 매일 밤 백업을 저장할 폴더를 알려 주세요. 다른 디스크가 좋아요(Enter를 누르면 { $path }):
setup-backup-unusable = { $path }에 백업을 쓸 수 없어요
setup-backup = 매일 밤 { $path }에 백업해요.
setup-ask-service = Matins를 지금 시작하고, 부팅할 때마다 시작할까요? [Y/n]
setup-service-started = Matins가 서비스로 실행 중이에요. 상태는 `matins status`로 볼 수 있어요.
setup-service-failed = 나머지는 모두 저장됐고, `matins serve`로 서비스 없이 Matins를 시작할 수 있어요
setup-no-service = `matins serve`로 Matins를 시작해 주세요.
welcome =
    안녕하세요, Matins예요. 준비를 마쳤어요. 여기서 세 가지를 해 보세요:
    1. "나는 커피를 블랙으로 마신다는 걸 기억해 줘"라고 쓰고, 내일 물어보세요.
    2. PDF나 텍스트 파일을 올리고 무슨 내용인지 물어보세요.
    3. "Remind me in 10 minutes to 스트레칭"이라고 쓰면 시간이 됐을 때 알려 드릴게요.
settings-valid = { $path } 파일에 문제가 없어요.
settings-defaults = { $path } 파일이 없어서 기본값을 써요.
settings-unknown-topic = sensitive_topics의 "{ $name }" 항목은 위키의 주제가 아니어서 아무것도 보호하지 않아요. 주제는 { $topics }예요.
settings-unknown-person = [budget.people]의 "{ $name }" 항목은 역할도 등록된 사람도 아니어서 아무것도 제한하지 않아요.
