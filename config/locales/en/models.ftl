## Which model answers

model-chosen-settings = Using { $model }, as set in matins.toml.
model-chosen-list = Using { $model }, then { $others }, as set in matins.toml.
model-chosen-key = Using { $model }, because { $key } is set.
model-chosen-ollama = Using { $model }, because Ollama is running and no other model is set.
model-chosen-builtin = Using { $model }, the built-in starter model, because no key is set and no Ollama with a chat model was found.

## Mistakes in the settings

model-entry = { $path }, model { $entry }
model-name-needed = This provider needs the model's name: add `model = "…"`.
model-bad-url = { $name } is not a web address: set it to one that starts with http:// or https://.
model-bad-key-env = `key_env` takes the name of a variable, not the key itself: put the key in the data folder's .env file and name it here.
model-builtin-unknown = There is no built-in model called { $name }: choose one of { $names }, or leave `model` out.

## Why there was no answer

model-overflow = This is too long for the model: send less, clear the conversation, or use a model with a larger `context`.
model-no-key = { $model } needs a key: set { $key } in the data folder's .env file.
model-wants-key = The server for { $model } at { $address } wants a key: put it in the data folder's .env file and name it with `key_env` in matins.toml.
model-bad-key = The key for { $model } was refused: put a valid one in { $key }.
model-forbidden = Access to { $model } was refused: check that the key and its account may use this model.
model-no-credit = The account for { $model } has no credit left: add some with the provider, or list another model in matins.toml.
model-unknown =
    { $provider ->
        [ollama] Ollama at { $address } has no model called { $id }: run `ollama pull { $id }`, or correct `model` in matins.toml.
       *[other] The server at { $address } has no model called { $id }: correct `model` in matins.toml.
    }
model-wrong-address = The server at { $address } does not answer like one for { $model }: check `url` and `provider` in matins.toml.
model-rejected = { $model } rejected the request (HTTP { $status }): clear the conversation, and if it happens again, check the model's entry in matins.toml.
model-unsendable = { $model } cannot take this kind of request: choose another model in matins.toml.
model-declined = { $model } declined to answer: try putting it another way.
model-certificate = The certificate of { $address }, the server for { $model }, is not trusted: check `url` in matins.toml, or add its issuer to the system's certificates.
model-rate-limited = { $model } has reached its rate limit: try again shortly, or list a second model in matins.toml.
model-overloaded = { $model } is overloaded: try again shortly, or list a second model in matins.toml.
model-server-error = The server for { $model } at { $address } reported an error: try again shortly, and if it lasts, check the server's log or status page.
model-unreachable = { $model } is not reachable at { $address }: check that the server is running and that the address is right.
model-timed-out =
    { $model } timed out after { $count ->
        [one] a second
       *[other] { $count } seconds
    } without an answer: try again, or raise `idle_timeout` in matins.toml.
model-cut = The answer from { $model } broke off: try again, and if it lasts, check the connection to its server.
model-empty = { $model } gave an empty answer: ask again, or choose another model in matins.toml.
model-busy =
    { $model } is busy: try again in { $count ->
        [one] a second
       *[other] { $count } seconds
    }, or list a second model in matins.toml.
model-builtin-failed = The built-in model could not run ({ $reason }): put that right, or connect another model in matins.toml.

## Embedding servers

model-embedder-name-needed = The [embedder] section of matins.toml needs a `model` for this provider.
model-embedder-unreachable = The embedder { $model } does not answer at { $address }, so start it or correct its url in matins.toml.
model-embedder-refused = The embedder { $model } at { $address } answered { $status }, so check its name, its key and that it makes embeddings.
model-embedder-confused = The server at { $address } did not give the vectors asked of { $model }, so check the embedder's provider and url in matins.toml.
model-only-starter = The built-in model is too small for this, so set a key, start Ollama or add a model to matins.toml.

## Which models may be used

model-too-large = { $model } needs about { $needed } GB of memory and { $free } GB are free: choose a smaller model, or set its `memory_gb` in matins.toml.
model-none-allowed = { $path }: `local_only` or `zero_spend` rules out every model that is listed.
model-embedder-not-local = `local_only` and `zero_spend` rule out an embedder elsewhere: remove one of the two from matins.toml.
model-owner-only = The only model here is the owner's Claude Code login, which may answer nobody else. The owner can add another in matins.toml.
model-cli-missing = The program `claude` is not on the PATH: install Claude Code, or remove claude-cli from matins.toml.
model-cli-old = Claude Code is older than 2.1.248, and could be made to read files: update it.
model-cli-login = Claude Code is not logged in: run `claude` and log in, as the user that Matins runs as.
model-cli-ended = Claude Code ended without an answer: check that `claude -p hello` works.
model-cli-tools = Claude Code did not offer exactly Matins' tools, so it was stopped: check its managed settings.

## Budgets

amount-tokens = { $tokens } tokens
cap-all = overall
cap-background = for background work
cap-person = for { $name }
cap-kind = for { $kind }
cap-day-reached = Today's cap { $cap } ({ $amount }) leaves too little for this. The owner can raise it for today.
cap-month-reached = This month's cap { $cap } ({ $amount }) leaves too little for this. The owner can raise it for today.
cap-unchecked = No model was called, because the budget could not be checked ({ $cause }).
