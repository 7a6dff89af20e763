### Translated from English by a language model, and not reviewed by a native speaker.

already-serving = Matins가 이미 이 데이터 폴더로 실행 중이에요. 먼저 그것을 멈추거나 MATINS_HOME을 다르게 설정해 주세요.
holder-busy = 다른 matins 명령이 끝나기를 기다리는 중…
holder-gone = 이 일을 하던 matins 프로세스가 멈췄어요. 그때까지 한 일은 `matins ledger`로 볼 수 있어요.
holder-other-version = 다른 버전의 Matins가 이 데이터 폴더로 실행 중이에요. 재시작해 주세요.
serve-no-discord = Discord가 꺼져 있어요. 켜려면 이 파일에 DISCORD_TOKEN=… 줄을 넣어 주세요: { $path }
serve-with-prompt = 이 프롬프트가 열려 있는 동안 Discord에서도 답해요. 로그 위치: { $path }
chat-welcome = 무엇이든 물어보세요. Ctrl-C는 답 중지, /clear는 새로 시작, /status는 상태 보기, Ctrl-D는 나가기예요.
chat-incomplete = 답하지 못한 줄이 있어요.
answer-restarted = (중간에 끊겨서 다시 시작해요.)
progress-download = { $name } 내려받는 중
progress-embedding = 임베딩하는 중
index-done = 파일 { $count }개를 색인했어요(문단: { $chunks }개, 바뀌지 않은 파일: { $unchanged }개, 삭제: { $removed }개).
index-skipped = { $path } 건너뜀: { $reason }
index-skipped-more = { $count }개를 더 건너뛰었어요. --json으로 모두 볼 수 있어요.
index-nothing = 색인할 수 있는 파일이 없었어요.
import-done = 메시지 { $count }개를 가져왔어요(이미 있던 것: { $unchanged }개).
question-how = 답하려면: matins approvals decide { $id } { $choices }
question-prompt = 선택해 주세요({ $choices }):
next-bad-time = --after는 2030-01-31T07:00:00+01:00처럼 적어 주세요.
next-never = 실행될 때가 오지 않는 일정이에요.
supervisor-gives-up = Matins가 오류로 멈췄어요. 원인은 로그에 있어요
supervisor-struggles = Matins가 계속 실패해서 재시작하고 있어요
worker-ended = 워커가 예기치 않게 종료됐어요({ $status }).
worker-hung = 워커가 { $count }초 동안 응답하지 않았어요.
worker-too-large = 워커가 메모리를 { $megabytes } MB 넘게 썼어요.
worker-silent = 워커가 { $length } 동안 Discord에 연결하지 못했어요.
restore-busy = Matins가 이 데이터 폴더로 실행 중이에요. 멈춘 다음 복원해 주세요.
restore-unopened = 데이터는 복원했지만 아직 그 데이터로 Matins를 시작할 수 없어요
service-lacks-key = 서비스는 이 셸의 { $key } 값을 볼 수 없어요. 이 파일에 넣어 주세요: { $path }
service-written = { $path } 파일을 만들었어요.
service-absent = { $path } 파일이 없어요.
service-removed = { $path } 파일을 삭제했어요.
service-not-started = { $done } 다음 명령은 실패했으니 직접 실행해 주세요: { $script }
chat-commands = 다음 명령은 `matins` 뒤에 쓸 때와 똑같이 동작해요. 예: /team council 이사해야 할까요? 옵션은 --help를 붙여서 확인하세요.
chat-no-command = { $name } 명령은 없어요. /help로 목록을 볼 수 있어요.
chat-in-shell = 셸에서 `matins { $name }` 명령을 실행해 주세요.
