use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// `§` stands for the secret.
const PLACES: [&str; 34] = [
    "password: §",
    "auth: {adminPass: '§', user: a}",
    "{\"db\":{\"password\":\"§\"}}",
    "env:\n- value: §\n  name: DB_PASS",
    "env: [{name: API_KEY, value: \"§\"}]",
    "args:\n- --password\n- §",
    "args: [--user, a, --token, §]",
    "args: [\n  \"--token\",\n  \"§\"\n]",
    "args:\n- --password=§",
    "command: run --password § --verbose",
    "command: mysql -h db -p§ shop",
    "command: curl -u admin:§ https://example.com",
    "password: >-\n  §",
    "password:\n  §",
    "password:\n  value: §",
    "shared: &word §\npassword: *word",
    "data:\n  a.conf: |\n    requirepass §",
    "data:\n  a.ini: |\n    [db]\n    password = §",
    "data:\n  a.xml: |\n    <password>§</password>",
    "data:\n  a.sql: |\n    CREATE USER a WITH PASSWORD '§';",
    "data:\n  a.yaml: \"host: a \\npassword: §\\n\"",
    "data:\n  a.json: '{\"kind\":\"Secret\",\"stringData\":{\"a\":\"§\"}}'",
    "url: postgres://shop:§@db:5432/shop",
    "url: https://example.com/a?token=§&b=c",
    "url: Server=db;Password=§;Encrypt=true",
    "dsn: shop:§@tcp(db:3306)/shop",
    "stringData:\n  a: §\nkind: Secret",
    "kind: Secret\nstringData:\n  a.conf: |\n    # note\n    word §",
    "kind: Secret\nstringData: {a: §}",
    "kind: Secret\nstringData:\n{{- if .Values.a }}\n  a: §\n{{- end }}",
    "secretGenerator:\n- name: a\n  literals:\n  - A=§",
    "- op: add\n  path: /stringData/a\n  value: §",
    "a: [\npassword: §",
    "# password: \"§\"",
];

#[test]
fn a_secret_is_masked_where_it_stands_however_plain_it_looks() {
    for (place, secret) in PLACES
        .iter()
        .flat_map(|place| ["swordfish", "Tr0ub4dor-3", "80417263"].map(|secret| (place, secret)))
    {
        for text in [place.replace('§', secret), place.replace('§', secret).replace('\n', "\r\n")]
        {
            let shown = conceal("a.yaml", &text);
            assert!(!shown.contains(secret) && shown.contains(MASK), "{shown}");
        }
    }
}

#[test]
fn what_looks_like_a_password_is_masked_on_a_weaker_sign() {
    for place in [
        "command: [redis-cli, -a, §, ping]",
        "args:\n- curl\n- -u\n- bob:§",
        "a.php: |\n  define('DB_PASSWORD', '§');",
        "a.xml: |\n  <name>db.password</name>\n  <value>§</value>",
        "a.cfg: |\n  stats auth admin:§",
        ".pgpass: |\n  db:5432:shop:bob:§",
        "secrets:\n  payments: §",
        "url: https://example.com/api?key=§",
        "NEO4J_AUTH: neo4j/§",
        "alerts: https://chat.example.com/hooks/§",
    ] {
        let shown = conceal("a.yaml", &place.replace('§', "heron-basket-57"));
        assert!(!shown.contains("heron") && shown.contains(MASK), "{shown}");
    }
}

#[test]
fn what_names_a_secret_or_tells_about_one_is_shown() {
    for text in [
        "existingSecret: db-login-2",
        "secretName: tls-2024",
        "env:\n- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef: {name: db-login-2, key: password}",
        "env:\n- {name: TOKEN_TTL_SECONDS, value: 864000}",
        "data:\n- secretKey: S3_PASSWORD\n  remoteRef: {key: shop/db1}",
        "automountServiceAccountToken: false",
        "password: ${DB_PASSWORD}",
        "password: {{ .Values.password | quote }}",
        "args: [--token, /var/run/secrets/token, --password-stdin, --v=2]",
        "password:\n  description: The password of the user.\n  type: string",
        "repoURL: ssh://git@example.com:22/a/b.git",
        "url: oci://registry.example.com:5000/a@sha256:0a1b",
        "image: valkey/valkey:8-alpine",
        "run: date -u +%H:%M",
        "max_tokens: 1000000",
        "args:\n- postgres://a:$(DB_PASSWORD)@db:5432/shop",
        "- kind: Secret\n  jsonPointers: [/data/ca.crt]",
        "topologyKey: topology.k8s.io/zone",
        "kind: ConfigMap\ndata:\n  a: |\n    proxy_pass http://web:8080;",
        "imagePullSecrets:\n- name: registry-1",
        "The token is missing: the Secret `db-1` has no key `password`.",
    ] {
        assert_eq!(hide(&conceal("a.yaml", text)), text);
    }
}

#[test]
fn a_known_value_is_masked_as_programs_write_it() {
    let mut secrets = Secrets::default();
    secrets.learn(
        "",
        "a: {password: 'it''s \"p@ss\" 1'}\ntoken: 80417263\nkind: Secret\ndata: {b: c3dvcmRmaXNo}",
    );
    for copy in [
        "it's \"p@ss\" 1",
        "it's \\\"p@ss\\\" 1",
        "it%27s+%22p%40ss%22+1",
        "8.0417263e+07",
        "swordfish",
        "dTpzd29yZGZpc2g=",
    ] {
        assert_eq!(secrets.hide(&format!("login as {copy}.")), "login as ***.");
    }
    let long = "0123456789-".repeat(100);
    secrets.learn("", &format!("token: {long}"));
    assert_eq!(secrets.hide(&format!("a: {long}\nb")), "a: ***\nb");
    assert_eq!(secrets.hide("cannot read `8041726...`"), "cannot read `***...`");
}

#[test]
fn a_password_that_is_also_a_name_is_masked_only_where_it_stands() {
    let text = "metadata: {name: shop-postgres}\npassword: postgres\n";
    let mut secrets = Secrets::default();
    secrets.learn("", text);
    assert_eq!(secrets.hide("`postgres` will not start"), "`postgres` will not start");
    assert_eq!(conceal("", text), "metadata: {name: shop-postgres}\npassword: ***\n");
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(12), cases: 400, failure_persistence: None, ..Config::default() })]

    #[test]
    fn masking_keeps_the_lines_of_any_text(
        parts in prop::collection::vec(
            prop_oneof![prop::sample::select(&PLACES[..]).prop_map(String::from), r#"[ \n\r\t:=,#&*|'"\\{}\[\]é…a-]{0,6}"#],
            0..12,
        )
    ) {
        let text = parts.concat();
        prop_assert_eq!(conceal("", &text).matches('\n').count(), text.matches('\n').count());
        let mut secrets = Secrets::default();
        secrets.learn("a.env", &text);
        secrets.hide(&text);
    }
}

#[test]
fn the_next_sentence_is_no_password() {
    let page = "Choose a password. **This cannot be undone.**";
    assert_eq!(super::hide(page), page);
}
