//! Serves tools to another program, on standard input and output.

use anyhow::Result;
use matins_models::ToolSpec;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult, PaginatedRequestParams,
    ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

struct Server<F> {
    specs: Vec<ToolSpec>,
    call: F,
}

/// Returns when the other program has gone. `call` is given a tool's name and arguments, and gives text or a failure's
/// text.
pub async fn serve<F, Fut>(specs: Vec<ToolSpec>, call: F) -> Result<()>
where
    F: Fn(String, Value) -> Fut + Send + Sync + 'static,
    Fut: Future<Output = Result<String, String>> + Send + 'static,
{
    Server { specs, call }.serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}

impl<F, Fut> ServerHandler for Server<F>
where
    F: Fn(String, Value) -> Fut + Send + Sync + 'static,
    Fut: Future<Output = Result<String, String>> + Send + 'static,
{
    fn get_info(&self) -> ServerConfig {
        let capabilities = typed(json!({ "tools": {} })).expect("fixed capabilities");
        ServerConfig::new(capabilities).with_server_info(Implementation::new("matins", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tool = |spec: &ToolSpec| {
            typed(json!({ "name": spec.name, "description": spec.description, "inputSchema": spec.parameters }))
        };
        Ok(ListToolsResult { tools: self.specs.iter().map(tool).collect::<Result<_, _>>()?, ..Default::default() })
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let result = (self.call)(request.name.into_owned(), request.arguments.unwrap_or_default().into()).await;
        let content = |text| typed(json!([{ "type": "text", "text": text }]));
        Ok(match result {
            Ok(text) => CallToolResult::success(content(text)?),
            Err(text) => CallToolResult::error(content(text)?),
        }
        .into())
    }
}

fn typed<T: DeserializeOwned>(value: Value) -> Result<T, ErrorData> {
    serde_json::from_value(value).map_err(|error| ErrorData::internal_error(error.to_string(), None))
}
