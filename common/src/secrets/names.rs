//! Which names say that they hold a secret.

/// What Flink shows in place of a sensitive value.
pub const MASK: &str = "******";

/// An option is secret if its key holds one of these. All but the last two are Flink's own list,
/// `GlobalConfiguration.SENSITIVE_KEYS`.
pub const SENSITIVE_KEYS: [&str; 13] = [
    "password",
    "secret",
    "fs.azure.account.key",
    "apikey",
    "api-key",
    "auth-params",
    "service-key",
    "token",
    "basic-auth",
    "jaas.config",
    "http-headers",
    "access-key",
    "private-key",
];

/// Whether a variable's name says that it holds a secret, as `DB_PASS` and `apiToken` do.
pub fn is_secret_name(name: &str) -> bool {
    const WORDS: [&str; 10] = [
        "auth",
        "credential",
        "credentials",
        "key",
        "pass",
        "passphrase",
        "passwd",
        "pw",
        "pwd",
        "salt",
    ];

    /// Before `KEY`, these name a column.
    const ROLES: [&str; 12] = [
        "dedup",
        "foreign",
        "group",
        "join",
        "message",
        "order",
        "partition",
        "primary",
        "row",
        "shard",
        "sort",
        "unique",
    ];

    // The shell keeps the working folder in it.
    if name == "PWD" {
        return false;
    }

    let mut name = name.to_lowercase().replace(['_', '.'], "-");
    for role in ROLES {
        name = name.replace(&format!("{role}-key"), role);
    }

    let holds = |key: &&str| name.contains(&key.replace('.', "-"));
    SENSITIVE_KEYS.iter().any(holds) || name.split('-').any(|word| WORDS.contains(&word))
}

pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_tells_a_secret() {
        for name in [
            "TOKEN",
            "DB_PASS",
            "apiKey",
            "KAFKA_JAAS_CONFIG",
            "MYSQL_PWD",
            "hash.salt",
        ] {
            assert!(is_secret_name(name), "{name}");
        }
        for name in [
            "REGION",
            "MIN",
            "PWD",
            "PASSENGERS",
            "KEYWORD",
            "AUTHOR",
            "SORT_KEY",
        ] {
            assert!(!is_secret_name(name), "{name}");
        }
    }
}
