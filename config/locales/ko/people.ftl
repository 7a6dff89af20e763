### Translated from English by a language model, and not reviewed by a native speaker.

## Roles

not-paired = 이 어시스턴트와 페어링되어 있지 않아요. DM을 보내서 요청해 주세요.
owner-only = 이 어시스턴트의 소유자만 할 수 있어요.
role-family = 가족
role-guest = 게스트
people-owner = { $id } · { $name }, 소유자
people-entry = { $id } · { $name }, { $date }부터 { $role } ({ $account })
people-unknown = 페어링된 사람 중에 그런 이름이나 번호는 없어요.
people-ambiguous = 같은 이름이 여러 명 있어요. 목록의 번호를 알려 주세요.
people-one-owner = 소유자는 Discord 애플리케이션을 소유한 한 명뿐이고, 여기서는 바꿀 수 없어요.
people-bad-role = 역할은 family나 guest여야 해요.
people-usage = 페어링하려면 역할과 코드를, 역할을 바꾸려면 역할과 사람을 함께 알려 주세요.
people-role-set = { $name }님의 역할을 바꿨어요: { $role }.
people-revoked = 이제 { $name }님에게는 답하지 않아요. 그분의 기억은 비공개로 남고, 다시 페어링하면 돌려받아요.
button-revoke = { $name } 해제

## Pairing

pairing-code =
    저는 소유자가 승인한 사람에게만 답해요. 페어링 코드({ $code })는 10분 동안 유효하니 소유자에게 전해 주세요.
    DM으로 하신 말은 다른 사람의 대화에 쓰이지 않지만, 이 컴퓨터를 운영하는 사람은 디스크를 읽을 수 있어요.
pairing-request = Matins를 쓰고 싶다는 요청이 왔어요:
pairing-compare = 예상한 사람이 10분 안에 코드({ $code })를 알려 줄 때만 승인해 주세요. 가족은 가족끼리 공유한 내용을 쓸 수 있고, 게스트는 쓸 수 없어요.
pairing-welcome =
    { $role } 역할로 페어링됐어요. 여기에 메시지를 보내 주세요. 제가 기억하는 내용은 /memory 명령으로 보고 /forget 명령으로 지울 수 있어요.
    DM은 다른 사람의 대화에 쓰이지 않지만, 이 컴퓨터를 운영하는 사람은 디스크를 읽을 수 있어요.
pairing-declined = 소유자가 페어링을 승인하지 않았어요.
pairing-done = { $name }님을 { $role } 역할로 페어링했어요.
pairing-rejected = { $name }님을 페어링하지 않았어요.
pairing-unknown-code = 코드가 틀렸거나 이미 사용됐거나 만료됐어요.
button-family = 가족으로 승인
button-guest = 게스트로 승인
button-reject = 거절

## Questions

questions-none = 결정을 기다리는 일이 없어요.
question-unknown = 그런 질문은 없어요.
question-closed = 이미 답했거나 만료된 질문이에요.
question-bad-choice = 다음 중에서 골라 주세요: { $choices }.
question-cancelled = 취소했어요. 바뀐 것은 없어요.
question-expired = 질문이 만료됐고, 바뀐 것은 없어요.
question-withdrawn = 이 질문은 이제 유효하지 않아요.
question-failed = 끝내지 못했어요({ $cause }). 다시 시도해 주세요.
button-cancel = 취소

## Each person's settings

profile-address = 호칭: { $value }
profile-language = 언어: { $value }
profile-any-language = 메시지를 쓰신 언어
profile-timezone = 시간대: { $value }
profile-verbosity = 답의 길이: { $value }
profile-keep-forever = 대화는 직접 삭제할 때까지 보관해요.
profile-keep = 대화는 { $count }일 동안 보관해요. 사실은 잊으라고 하실 때까지 남아요.
profile-keep-ask = 보내신 메시지 중 { $count }개가 { $days }일보다 오래됐어요. 그 메시지와 답을 영구히 삭제할까요?
profile-bad-address = 바뀐 것은 없어요. 호칭은 { $limit }자까지 쓸 수 있어요.
profile-bad-language = 바뀐 것은 없어요. 언어는 ko, en, pt-BR 같은 코드로 적어 주세요.
profile-bad-timezone = 바뀐 것은 없어요. 시간대는 Asia/Seoul 같은 이름으로 적어 주세요.
profile-bad-verbosity = 바뀐 것은 없어요. verbosity는 brief, normal, detailed 중 하나예요.
profile-bad-keep = 바뀐 것은 없어요. 1 이상의 일수나 "forever"를 적어 주세요.
button-remove = 삭제

## Channels

channel-always = 여기서는 Matins가 페어링된 사람의 모든 메시지에 답해요.
channel-mentions = 여기서는 Matins를 멘션하거나 Matins에 답장할 때만 답해요.
channel-never = 여기서는 Matins가 어떤 메시지에도 답하지 않아요.
channel-as-usual = 여기서는 Matins가 기본 설정대로 답해요.
channel-model = 모델: { $model }
channel-model-gone = 모델: { $usual } ({ $model } 모델이 이제 설정에 없어요)
channel-persona = 페르소나:
channel-no-persona = 페르소나가 없어요.
channel-bad-persona = 바뀐 것은 없어요. 페르소나는 { $limit }자까지 쓸 수 있어요.
channel-bad-model = 바뀐 것은 없어요. 모델은 { $models } 중 하나여야 해요.
channel-bad-answers = 바뀐 것은 없어요. 답하는 조건은 mentions, always, never, default 중 하나예요.
channel-answers-private = 바꾸지 않았어요. DM에서는 모든 메시지에 답해요.
