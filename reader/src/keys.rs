//! Private keys and credentials, which are never indexed.

use std::path::Path;

const EXTENSIONS: &str = "env pem key p8 p12 pfx ppk jks keystore keychain kdb kdbx gpg pgp ovpn tfvars tfstate";
const NAMES: &str = ".env .envrc .netrc _netrc .npmrc .pypirc .pgpass .my.cnf .htpasswd .git-credentials .dockercfg \
                     kubeconfig wallet.dat";
const PREFIXES: &str = ".env. id_rsa id_dsa id_ecdsa id_ed25519";
/// These words mark a settings file as secret. A note or a source file may be about them.
const SETTINGS_WORDS: &str = "secret secrets credential credentials";
const SETTINGS_NAMES: &str = "auth token tokens service-account service_account serviceaccount";
const SETTINGS_EXTENSIONS: &str = "json yaml yml toml ini cfg conf xml properties csv";

/// Whether the name is that of a private key, a keystore or a file of credentials.
pub fn is_key_file(name: &Path) -> bool {
    let name = name.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let among = |list: &str, word: &str| list.split(' ').any(|known| known == word);
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    let is_settings = extension.is_empty() || among(SETTINGS_EXTENSIONS, extension);
    among(EXTENSIONS, extension)
        || among(NAMES, &name)
        || PREFIXES.split(' ').any(|prefix| name.starts_with(prefix))
        || is_settings
            && (among(SETTINGS_NAMES, stem) || stem.split(['.', '-', '_']).any(|word| among(SETTINGS_WORDS, word)))
}

/// Whether a PEM private key follows its header. A manual or a program that only names the header is fine.
pub fn holds_private_key(text: &str) -> bool {
    const ROOM_FOR_HEADERS: usize = 400;
    const SHORTEST_LINE: usize = 40;
    text.match_indices("-----BEGIN ").any(|(start, begin)| {
        let Some((label, rest)) = text[start + begin.len()..].split_once("-----") else { return false };
        let body = &rest.as_bytes()[..rest.len().min(ROOM_FOR_HEADERS)];
        let mut words = body.split(|byte| !byte.is_ascii_alphanumeric() && !b"+/".contains(byte));
        label.contains("PRIVATE KEY") && words.any(|word| word.len() >= SHORTEST_LINE)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_of_secrets_are_told_from_names_about_them() {
        for name in ["a/.env", ".env.local", "id_ed25519", "TLS.KEY", "client_secret_12.json", "credentials"] {
            assert!(is_key_file(Path::new(name)), "{name}");
        }
        for name in ["secrets.rs", "The secret garden.epub", "credentials.md", "environment.yml", "keys.md"] {
            assert!(!is_key_file(Path::new(name)), "{name}");
        }
    }

    #[test]
    fn a_header_alone_is_no_key() {
        let block = |label: &str, body: &str| format!("-----BEGIN {label}-----\n{body}\n-----END {label}-----");
        assert!(holds_private_key(&block("EC PRIVATE KEY", &"Ab1+".repeat(16))));
        assert!(!holds_private_key(&block("EC PRIVATE KEY", "paste yours here")));
        assert!(!holds_private_key(&block("CERTIFICATE", &"Ab1+".repeat(16))));
    }
}
