//! The shapes in `index.d.ts` that no serde type has. Those that one has are in `schema.rs`.

use napi_derive::napi;

/// Where a secret was. It never holds the secret.
#[napi(object)]
pub struct Finding {
    /// The type in the placeholder, such as `github-token`.
    pub r#type: String,
    /// The first UTF-16 unit of the secret in the input.
    pub start: u32,
    /// The unit after its last.
    pub end: u32,
}

/// Masked text, and what was masked.
#[napi(object)]
pub struct ScrubResult {
    /// The input, with each secret replaced by `[redacted:<type>:<length>]`.
    pub text: String,
    /// In order, without overlap.
    pub findings: Vec<Finding>,
}

/// What kind of thing a dotenv value is.
#[napi(string_enum = "lowercase")]
pub enum Shape {
    Empty,
    Bool,
    Numeric,
    Jwt,
    Url,
    Hex,
    Base64,
    Opaque,
}

/// The inspection tools.
#[napi(string_enum = "snake_case")]
pub enum SgTool {
    SgKeys,
    SgScan,
    SgFingerprint,
    SgProbe,
    SgStatus,
    SgReload,
}

/// What each inspection tool answers.
#[napi(object)]
pub struct SgAnswers {
    #[napi(js_name = "sg_keys", ts_type = "ReturnType<typeof sgKeys>")]
    pub keys: (),
    #[napi(js_name = "sg_scan", ts_type = "ReturnType<typeof sgScan>")]
    pub scan: (),
    #[napi(js_name = "sg_fingerprint", ts_type = "ReturnType<typeof sgFingerprint>")]
    pub fingerprint: (),
    #[napi(js_name = "sg_probe", ts_type = "ReturnType<typeof sgProbe>")]
    pub probe: (),
    #[napi(js_name = "sg_status", ts_type = "Status")]
    pub status: (),
    #[napi(js_name = "sg_reload", ts_type = "ReloadResult")]
    pub reload: (),
    #[napi(
        js_name = "sg_view",
        ts_type = "{ keys: { key: string; line: number; value: string }[]; warnings: { line: number; code: string }[] }"
    )]
    pub view: (),
    #[napi(
        js_name = "sg_set",
        ts_type = "{ key: string; change: 'added' | 'changed'; previous?: string; note?: string }"
    )]
    pub set: (),
}

/// One call of a tool.
#[napi(object)]
pub struct Call {
    /// The MCP server; absent for a harness's own tools.
    pub server: Option<String>,
    /// The tool's name, compared without case.
    pub tool: String,
    /// Its arguments.
    #[napi(ts_type = "unknown")]
    pub args: (),
    /// The folder that relative paths start from. Default: the workspace.
    pub cwd: Option<String>,
    /// The agent session that makes the call.
    pub session: Option<String>,
    /// The tool's MCP annotations.
    #[napi(ts_type = "object")]
    pub annotations: Option<()>,
}

/// How `wrap` describes a tool's calls, and asks about them.
#[napi(object)]
pub struct WrapOptions {
    /// The service that the tool belongs to, as an MCP server's name would say.
    pub server: Option<String>,
    /// The folder that relative paths start from. Default: the workspace.
    pub cwd: Option<String>,
    /// The agent session that makes the calls.
    pub session: Option<String>,
    /// Puts a question to the user. `true` is a yes for the session. Without it, a call that needs a yes is refused.
    #[napi(ts_type = "(question: string) => boolean | 'once' | 'session' | Promise<boolean | 'once' | 'session'>")]
    pub ask: Option<()>,
}
