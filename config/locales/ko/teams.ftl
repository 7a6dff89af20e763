### Translated from English by a language model, and not reviewed by a native speaker.
