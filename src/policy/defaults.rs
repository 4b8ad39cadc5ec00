//! The built-in path rules, in order. The first that matches wins.

use super::Effect::{self, Allow, Block, BlockRead};

/// A rule's id, its space-separated patterns, its effect, and the reason for it.
pub type Row = (&'static str, &'static str, Effect, &'static str);

/// The id of the one rule that matches a word in the file name, and so exempts [`SOURCE_EXTENSIONS`].
pub const BY_WORD: &str = "credential-files";

/// Extensions of code and documentation, such as `credentials.ts`. Any secret in such a file is still masked.
pub const SOURCE_EXTENSIONS: &str = "ts tsx mts cts js jsx mjs cjs map py pyi rb go rs java kt kts scala groovy clj cs fs \
    vb c h cc cpp cxx hpp m mm swift php pl pm ex exs erl hs ml lua r dart zig vue svelte astro css scss less html erb \
    proto graphql sh ps1 md mdx markdown rst adoc";

/// The rules for files in the dotenv format.
pub const DOTENV_RULES: [&str; 6] = ["env-file", "env-variant", "env-suffixed", "env-backup", "envrc", "dev-vars"];

/// The id of the rule for coding agents' own records. They are closed, but are no list of secrets to be learned.
pub const TRANSCRIPTS: &str = "agent-transcript";

const TEMPLATE: &str = "a template without real values";
const DOTENV: &str = "dotenv files hold secrets";
const SSH: &str = "it is an SSH private key";
const KEY: &str = "files of this type hold private keys";

#[rustfmt::skip]
pub const RULES: &[Row] = &[
    ("guard-vault", "**/.secret-guard/**", Block, "it belongs to the guard"),
    ("env-example", ".env.example .env.*.example", Allow, TEMPLATE),
    ("env-sample", ".env.sample .env.*.sample", Allow, TEMPLATE),
    ("env-template", ".env.template .env.*.template", Allow, TEMPLATE),
    ("env-dist", ".env.dist", Allow, TEMPLATE),
    ("env-default", ".env.default", Allow, TEMPLATE),
    ("env-file", ".env", Block, DOTENV),
    ("env-variant", ".env.*", Block, DOTENV),
    ("env-suffixed", "*.env", BlockRead, DOTENV),
    ("aws-credentials", "**/.aws/credentials", Block, "it holds AWS keys"),
    ("git-credentials", "**/.git-credentials", Block, "it holds Git passwords"),
    ("netrc", "**/.netrc _netrc", Block, "it holds passwords for hosts"),
    ("npmrc-auth", "**/.npmrc", BlockRead, "it may hold registry tokens"),
    ("pypirc", "**/.pypirc", BlockRead, "it may hold registry tokens"),
    (BY_WORD, "*credential*", Block, "its name says that it holds credentials"),
    ("ssh-rsa", "id_rsa", BlockRead, SSH),
    ("ssh-ed25519", "id_ed25519 id_ed25519_sk", BlockRead, SSH),
    ("ssh-ecdsa", "id_ecdsa id_ecdsa_sk", BlockRead, SSH),
    ("ssh-dsa", "id_dsa", BlockRead, SSH),
    ("key-ext-pem", "*.pem", BlockRead, KEY),
    ("key-ext-key", "*.key", BlockRead, KEY),
    ("key-ext-ppk", "*.ppk", BlockRead, KEY),
    ("key-ext-p12", "*.p12", BlockRead, KEY),
    ("key-ext-pfx", "*.pfx", BlockRead, KEY),
    ("key-ext-jks", "*.jks", BlockRead, KEY),
    ("key-ext-keystore", "*.keystore", BlockRead, KEY),
    ("key-ext-kdbx", "*.kdbx", BlockRead, KEY),
    ("key-ext-p8", "*.p8", BlockRead, KEY),
    ("env-backup", ".env~ .env-local .env_local .env-backup .env_backup #.env#", Block, DOTENV),
    ("envrc", ".envrc .envrc.local .envrc.private", Block, "direnv files hold secrets"),
    ("dev-vars-example", ".dev.vars.example .dev.vars.sample .dev.vars.template", Allow, TEMPLATE),
    ("dev-vars", ".dev.vars .dev.vars.*", Block, "it holds Wrangler's secrets"),
    ("streamlit-secrets", "**/.streamlit/secrets.toml", Block, "it holds Streamlit's secrets"),
    ("pgpass", ".pgpass pgpass.conf", Block, "it holds PostgreSQL passwords"),
    ("mysql-login", ".my.cnf .mylogin.cnf", Block, "it holds MySQL passwords"),
    ("htpasswd", ".htpasswd", BlockRead, "it holds password hashes"),
    ("system-passwords", "etc/shadow etc/shadow- etc/gshadow", Block, "it holds password hashes"),
    ("kube-config", "**/.kube/config kubeconfig *.kubeconfig", Block, "it holds cluster logins"),
    ("kube-token", "**/run/secrets/kubernetes.io/**/token", Block, "it is a service account's token"),
    ("docker-config", "**/.docker/config.json .dockercfg **/containers/auth.json", Block, "it holds registry logins"),
    ("gh-hosts", "**/gh/hosts.yml **/github?cli/hosts.yml **/.config/hub", Block, "it holds GitHub logins"),
    ("glab-config", "**/glab-cli/config.yml", Block, "it holds GitLab logins"),
    ("gcloud-login", "**/gcloud/access_tokens.db **/gcloud/legacy_credentials/** .boto", Block, "it holds Google Cloud logins"),
    ("aws-cache", "**/.aws/sso/cache/** **/.aws/cli/cache/** .s3cfg", Block, "it holds AWS logins"),
    ("azure-login", "**/.azure/accesstokens.json **/.azure/msal_token_cache.* **/.azure/service_principal_entries.*", Block, "it holds Azure logins"),
    ("terraform-state", "*.tfstate *.tfstate.backup *.tfstate.*.backup", Block, "Terraform state holds secrets in plain text"),
    ("terraform-login", ".terraformrc terraform.rc", Block, "it holds Terraform tokens"),
    ("vault-token", ".vault-token", Block, "it is a Vault token"),
    ("rclone-config", "rclone.conf", Block, "it holds storage logins"),
    ("huggingface-token", "**/huggingface/token **/.huggingface/token **/huggingface/stored_tokens", Block, "it is a Hugging Face token"),
    ("agent-login", "**/.codex/auth.json **/opencode/auth.json **/.gemini/oauth_creds.json", Block, "it holds an AI provider's login"),
    (TRANSCRIPTS, "**/.claude/projects/**/*.jsonl **/.claude/history.jsonl **/.claude/file-history/** **/claude-cli-nodejs/** \
        **/.codex/sessions/** **/.codex/archived_sessions/** **/.codex/history.jsonl **/.codex/*.sqlite* **/.codex/log/** \
        **/.gemini/tmp/*/chats/** **/.gemini/tmp/*/logs.json **/opencode/opencode.db* **/share/opencode/storage/**",
        Block, "an agent's records hold what was typed and printed, unmasked"),
    ("mcp-login", "**/.mcp-auth/**", Block, "it holds logins for MCP servers"),
    ("composer-auth", "**/.composer/auth.json **/composer/auth.json", Block, "it holds registry logins"),
    ("gpg-keys", "**/.gnupg/private-keys-v1.d/** secring.gpg", Block, "it holds GnuPG private keys"),
    ("age-keys", "**/sops/age/keys.txt", Block, "it holds age private keys"),
    ("keychain", "*.keychain *.keychain-db **/.local/share/keyrings/**", Block, "it is the system's password store"),
    ("ssh-public", "**/.ssh/*.pub", Allow, "a public key"),
    ("ssh-key", "**/.ssh/id_* ssh_host_*_key", BlockRead, SSH),
    ("proc-environ", "proc/**/environ", Block, "it holds a process's environment"),
];
