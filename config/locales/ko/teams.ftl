### Translated from English by a language model, and not reviewed by a native speaker.

flaw-unproven = 취소선이 그어진 일은 하지 않았어요. 어느 도구에도 실행 기록이 없어요.
flaw-citation = 제가 읽지 않은 출처의 인용은 뺐어요.
flaw-unsupported = <{ $link }> 에서 { $words } 부분을 찾지 못했어요.
flaw-certain = 근거에 비해 지나치게 단정적인 부분이 있어요.
flaw-json = 여기 있는 JSON은 형식이 올바르지 않아요.
flaw-link-removed = 확인되지 않은 출처
team-unknown = { $name } 팀은 없어요. 팀 목록: { $names }.
team-bad-members = 팀원은 1명에서 { $limit }명까지이고, 이름이 서로 달라야 해요
minutes-action = 제안
minutes-decision = 결정
minutes-forecast = 예측
minutes-follow-up = { $id }번 결정
minutes-context = 팀 참고 사항
# The cause is taken from after the first full stop, so one sentence comes before it.
team-member-failed = { $member } 팀원이 실패해서 일부 결과만 있어요. { $cause }
team-failed = 답을 낸 팀원이 없어요. { $cause }
team-lead-failed = 팀장이 이 결과들을 종합하지 못했어요. { $cause }
team-too-slow = { $time } 만에 중지됐어요.
team-usual-request = 평소처럼 보고해 주세요.
team-household-only = 게스트는 팀을 쓸 수 없어요.
team-bad-request = 팀이 할 일을 { $limit } kB 이내로 적어 주세요.
team-started-thread = { $name } 팀이 별도의 스레드에서 일하고 있어요.
team-started-later = { $name } 팀은 Matins가 실행 중일 때 일해요. 보고서는 `matins reports`에서 볼 수 있어요.
team-started = { $name } 팀이 일하고 있어요.
team-member-works = … { $member } 진행 중
team-member-done = ✓ { $member } 완료
team-member-out = ✗ { $member } 실패
team-planning = { $name } 팀의 팀장이 계획을 세우고 있어요.
team-merging = 팀장이 보고서를 쓰고 있어요.
dry-run-team = { $name } 팀에 요청해요:
board-request = 오늘 회의를 진행해 주세요.
entry-stays = 그 항목은 그대로 보관해요.
team-no-tool = { $member } 팀원에게 { $tool } 도구가 지정되어 있는데, 그런 도구는 없어요.
