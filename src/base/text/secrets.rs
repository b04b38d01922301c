//! Finds credentials in text by their shapes, and masks them.

use std::sync::LazyLock;

use regex::Regex;

/// Only what a group matches is secret. A key that is cut short is masked as far as it goes.
const SHAPES: [&str; 20] = [
    r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----([^-]*(?:-[^-]+)*-----END |(?:\\n|[\sA-Za-z0-9+/=])*)",
    r#"[a-z]:\\?/\\?/[^\s/:"'`]*:([^\s/"'`{$<%][^\s/"'`]*|%[0-9A-Fa-f]{2}[^\s/"'`]*)@"#,
    r#"[a-z]://[^\s/:"'`]+:([A-Za-z][^\s"'`@]*[^\s"'`@/])@"#,
    r#"[A-Za-z0-9_}]:((?:[^\s/"'`{$<%]|/[^\s/"'`]|%[0-9A-Fa-f]{2})[^\s"'`]*)@(?:(?:tcp[46]?|unix|cloudsql)\(|tcp/)"#,
    r#"["'`=][A-Za-z0-9_]+:([^\s/"'`{$<%][^\s/"'`]*)@/[A-Za-z]"#,
    r#"[?&;](?i:password|passwd|pwd)=([^\s&;="'`{$<%(][^\s&;"'`]*)"#,
    r#"(?i:authorization)["'\]]*\s*[:=,]\s*["'`]?Basic ([A-Za-z0-9+/=]{8,})"#,
    r"https?://([A-Za-z0-9_-]{20,})(?::)?@",
    r"[?&](?i:[a-z_]*(?:token|secret|api_?key)|sig|X-Amz-Signature)=([A-Za-z0-9%_.~+/=-]{12,})",
    r"\b(?:AKIA|ASIA)([A-Z0-9]{16})\b",
    r#"(?i:aws_?secret_?(?:access_?)?key|secretAccessKey|AccountKey)["']?\s*[:=]\s*["']?([A-Za-z0-9/+=]{40,})"#,
    r"(?:\b(?:npm_|hf_|pypi-)|(?:\b|_)(?:gh[pousr]_|github_pat_|glpat-|dop_v1_))([A-Za-z0-9_-]*[0-9A-Z][A-Za-z0-9_-]{18,})",
    r"\bxox[abeprs]-([A-Za-z0-9-]{10,})",
    r"hooks\.slack\.com/services/([A-Za-z0-9/]{20,})",
    r"\b(?:[sr]k_(?:live|test)_|whsec_)([A-Za-z0-9]{16,})",
    r"\bsk-((?:ant|proj|svcacct)-[A-Za-z0-9_-]{20,}|[A-Za-z0-9]{32,})",
    r"\b(?:AIza|ya29\.|GOCSPX-)([A-Za-z0-9_-]{24,})",
    r"\bSG\.([A-Za-z0-9_-]{16,}\.[A-Za-z0-9_-]{16,})",
    r"\beyJ([A-Za-z0-9_-]{10,}\.eyJ[A-Za-z0-9_-]{10,}(?:\.[A-Za-z0-9_-]*)?)",
    r"\bBearer ([A-Za-z0-9_.~+/-]{8,}[0-9][A-Za-z0-9_.~+/=-]{12,})",
];

static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    // In a string, a word also starts after an escaped line end, and in a URL after an escaped character.
    let all = SHAPES.join("|").replace(r"\b", r"(?:(?-u:\b)|\\[nrt]|%(?:25)?[0-9A-Fa-f]{2})");
    Regex::new(&all).expect("it is tested")
});

/// The text with a `*` for each byte of a secret, so that every offset and line stays where it was. Nothing,
/// if it has none.
pub fn mask_secrets(text: &str) -> Option<String> {
    let Some(start) = text.strip_suffix('…') else { return mask_shapes(text) };
    // A line that was cut short may have lost the end by which a secret is known.
    let completed = mask_shapes(&format!("{start}{}@/a", "A1".repeat(20)))?;
    Some(format!("{}…", &completed[..start.len()])).filter(|it| it != text)
}

fn mask_shapes(text: &str) -> Option<String> {
    let mut masked = None;
    for found in SECRET.captures_iter(text) {
        let Some(secret) = found.iter().skip(1).flatten().next() else { continue };
        let body = secret.as_str().trim_end_matches("-----END ");
        // Code that names both marks of a key has no key between them.
        let is_key = || {
            body.as_bytes().windows(16).any(|run| run.iter().all(|it| it.is_ascii_alphanumeric() || b"+/".contains(it)))
        };
        if found[0].starts_with("-----") && !is_key() {
            continue;
        }
        let stars: String = body.bytes().map(|it| if it == b'\n' { '\n' } else { '*' }).collect();
        masked
            .get_or_insert_with(|| text.to_owned())
            .replace_range(secret.start()..secret.start() + body.len(), &stars);
    }
    masked
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shape_is_masked_and_keeps_its_length() {
        let filler = "a1B2c3D4".repeat(5);
        for (before, after) in [
            ("-----BEGIN RSA PRIVATE KEY-----\n", "\n-----END RSA PRIVATE KEY-----"),
            ("-----BEGIN PRIVATE KEY-----\\n", "…"),
            ("postgres://app:", "@db/main"),
            ("https://", "@git.example/repo"),
            ("https://api.example/?page=1&api_key=", "&x=1"),
            ("aws_secret_access_key = '", "'"),
            ("smtp://bob@example.com:", "@mail.example.com"),
            ("https:\\/\\/bob:", "@host"),
            ("mongodb+srv://bob:p/", "@host"),
            ("jdbc:sqlserver://db;user=a;Password=", ";x=1"),
            ("https://git.example/?private_token=", ""),
            ("Authorization: Basic ", "=="),
            ("token:\\nghp_", ""),
            ("ghp_", ""),
            ("next=%2F%3Ftoken%3Dghp_", ""),
            ("TOKEN_ghp_", ""),
            ("root:", "@tcp(db:3306)/x"),
            ("root:p@/:", "@unix(/run/mysql.sock)/x"),
            ("root:", "@/x"),
            ("xoxb-", ""),
            ("sk_live_", ""),
            ("sk-", ""),
            ("AIza", ""),
            ("Bearer ", ""),
        ] {
            let text = format!("x = \"{before}{filler}{after}\"");
            let masked = mask_secrets(&text).unwrap_or_else(|| panic!("{text}"));
            assert!(!masked.contains("a1B2") && masked.len() == text.len(), "{masked}");
        }
    }

    #[test]
    fn a_secret_is_masked_up_to_where_its_line_was_cut() {
        assert_eq!(mask_secrets("url = 'postgres://app:hunt…").unwrap(), "url = 'postgres://app:****…");
        assert_eq!(mask_secrets("dsn = 'root:hunt…").unwrap(), "dsn = 'root:****…");
        assert_eq!(mask_secrets("token = 'ghp_a1B2…").unwrap(), "token = 'ghp_****…");
        assert_eq!(mask_secrets("url = 'https://example.com/a/long/pa…"), None);
    }

    #[test]
    fn code_that_only_handles_secrets_is_left_alone() {
        for text in [
            "url = f\"postgres://{user}:{password}@{host}\"",
            "if line == \"-----BEGIN PRIVATE KEY-----\":",
            "http://localhost:8000/users/@me",
            "url + \"?password=\" + password",
            "if(user&&password==known)",
            "http://localhost:PORT/@vite/client",
            "npm_config_registry_address_for_tests = 1",
            "Authorization: Bearer ${token}",
            "fmt.Sprintf(\"%s:%s@tcp(%s)/x\", user, password, host)",
            "root:${PASSWORD}@tcp(db:3306)/x",
            "root@tcp(db:3306)/x",
            "MY_npm_CONFIG_REGISTRY_ADDRESS_FOR_TESTS",
        ] {
            assert_eq!(mask_secrets(text), None, "{text}");
        }
    }
}
