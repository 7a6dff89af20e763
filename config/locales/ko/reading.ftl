### Translated from English by a language model, and not reviewed by a native speaker.

## Why a file was not read. Each clause follows the file's name and a colon.

read-unsupported = Matins가 읽을 수 있는 파일 형식이 아니에요
read-key = 개인 키나 인증 정보가 들어 있어요
read-missing = 파일이 없어요
read-forbidden = Matins에 읽을 권한이 없어요
read-not-a-file = 일반 파일이 아니에요
read-unreadable = 열 수 없어요({ $reason })
read-not-text = 텍스트가 아닌 바이너리 데이터예요
read-damaged = 손상됐거나 이름과 실제 형식이 달라요
read-encrypted = 암호화되어 있어요
read-too-large = 한도인 { $megabytes } MB보다 커요
read-too-much-content = 압축을 풀면 너무 커요(텍스트와 스캔을 합해 { $megabytes } MB까지예요)
read-too-many-pixels = 한도인 { $megapixels }메가픽셀보다 커요
read-too-many-scans = 스캔한 페이지가 { $pages }쪽을 넘어요
read-too-slow = 읽는 데 { $seconds }초 넘게 걸렸어요
read-crashed = 파일 리더가 비정상 종료했거나 메모리가 { $megabytes } MB 넘게 필요했어요
read-no-worker = 파일 리더를 시작하지 못했어요({ $reason })

## Tesseract

read-ocr-failed = 글자를 인식하지 못했어요({ $reason })
read-ocr-too-slow = 한 쪽의 글자를 인식하는 데 { $seconds }초 넘게 걸렸어요

## Chat exports

read-chat-not-json = { $line }행이 JSON 객체가 아니에요
read-chat-field = { $line }행에 문자열이나 숫자로 된 "{ $field }" 값이 필요해요
read-chat-time = { $line }행의 시간("{ $time }")은 2026-03-14T09:30:00+01:00처럼 적어야 해요
read-chat-export = 완전한 DiscordChatExporter 파일이 아니에요({ $reason })

## Labels in the text that is indexed. They stay in English, so that a file reads the same whatever the language.

read-label-author = Author: { $text }
read-label-comment = Comment by { $author }: { $text }
read-label-notes = Notes: { $text }
read-label-attachment = Attachment: { $name }
