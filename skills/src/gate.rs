//! Decides whether a call runs, and sees that an effect happens at most once.

use anyhow::Result;
use matins_models::ToolCall;
use matins_scheduler::{Effect, Running, Step};
use matins_store::Origin;
use serde_json::Value;

use crate::{CallContext, Output, Risk, Tool, Toolbox};

const AFTER_OUTSIDE_TEXT: &str = "Refused: this conversation holds text from outside, so only the person's own words, quoted exactly, can be acted on.";
const INTERRUPTED: &str = "Matins was restarted during this call. It may or may not have taken effect.";

impl Toolbox {
    /// Refusals and failures are outputs too, so that the model can change course. An error is the store's.
    pub async fn gate(&self, run: &Running, step: &str, call: &ToolCall, context: &CallContext<'_>) -> Result<Output> {
        let (tool, arguments) = match self.admit(call, context) {
            Ok(admitted) => admitted,
            Err(refusal) => {
                let output = Output::error(refusal);
                run.finish(step, &output, context.prompt).await?;
                return Ok(output);
            }
        };
        let effect = if tool.risk() == Risk::Read { Effect::None } else { Effect::Once };
        if effect == Effect::Once && !(context.commit)() {
            return Ok(Output::error("Refused: the request was withdrawn."));
        }
        let output = match run.begin(step, effect, context.prompt).await? {
            Step::Finished(output) => return Ok(output),
            Step::Unknown => Output::error(INTERRUPTED),
            Step::Begun => {
                tool.call(&arguments, context).await.unwrap_or_else(|error| Output::error(format!("{error:#}")))
            }
        };
        tracing::debug!(run.id = %run.run.id, tool = call.name, failed = output.is_error, "a tool ran");
        let mut provenance = context.prompt.clone();
        for passage in &output.passages {
            provenance.derive_from_passage(passage);
        }
        run.finish(step, &output, &provenance).await?;
        Ok(output)
    }

    fn admit(&self, call: &ToolCall, context: &CallContext<'_>) -> Result<(&dyn Tool, Value), String> {
        let Some((_, tool)) = self.tools.iter().find(|(spec, _)| spec.name == call.name) else {
            let names: Vec<_> = self.tools.iter().map(|(spec, _)| spec.name.as_str()).collect();
            return Err(format!("There is no tool {}. The tools are: {}.", call.name, names.join(", ")));
        };
        let arguments = match (tool.risk(), context.prompt.origin) {
            (Risk::Change, Origin::Outside) => {
                tool.dictated(&call.arguments, context.own_words).ok_or(AFTER_OUTSIDE_TEXT)?
            }
            _ => call.arguments.clone(),
        };
        Ok((tool.as_ref(), arguments))
    }
}
