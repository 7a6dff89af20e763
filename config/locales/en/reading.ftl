## Why a file was not read. Each clause follows "Skipped NAME: ".

read-unsupported = it is not a kind of file that Matins reads
read-key = it holds a private key or credentials
read-missing = it does not exist
read-forbidden = Matins has no permission to read it
read-not-a-file = it is not a regular file
read-unreadable = it could not be opened ({ $reason })
read-not-text = it holds binary data, not text
read-damaged = it is damaged, or is not the kind of file that its name says
read-encrypted = it is encrypted
read-too-large = it is larger than the limit of { $megabytes } MB
read-too-much-content = it unpacks to too much (the limit is { $megabytes } MB of text and scans)
read-too-many-pixels = it is larger than the limit of { $megapixels } megapixels
read-too-many-scans = it has more than { $pages } scanned pages
read-too-slow = it took more than { $seconds } seconds to read
read-crashed = it crashed the file reader or needed more than { $megabytes } MB of memory
read-no-worker = the file reader could not be started ({ $reason })

## Tesseract

read-ocr-failed = its text could not be recognised ({ $reason })
read-ocr-too-slow = recognising the text of one page took more than { $seconds } seconds

## Chat exports

read-chat-not-json = line { $line } is not a JSON object
read-chat-field = line { $line } needs "{ $field }" as text or a number
read-chat-time = line { $line } has the time "{ $time }", which should be written like 2026-03-14T09:30:00+01:00
read-chat-export = it is not a complete DiscordChatExporter file ({ $reason })

## Labels in the text that is indexed

read-label-author = Author: { $text }
read-label-comment = Comment by { $author }: { $text }
read-label-notes = Notes: { $text }
read-label-attachment = Attachment: { $name }
