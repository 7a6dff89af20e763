//! How each feature is asked for through each face. `{}` stands for new words each time, `{n}` for a new number,
//! `{page}` for a web page's address and `{turn}` for a turn's id.

pub struct Feature {
    pub name: &'static str,
    /// A terminal command that runs before each try, and is not timed.
    pub before: &'static str,
    /// A slash command with `option=value` pairs between `&`; `+FILE` for an upload; or else a message. With `> LABEL`
    /// after a message, what is timed is a click on that button.
    pub discord: &'static str,
    pub terminal: &'static str,
    /// A page, or an API's path with its JSON after it.
    pub console: &'static str,
    /// A tool with its JSON after it.
    pub mcp: &'static str,
}

const fn feature(name: &'static str, [discord, terminal, console, mcp]: [&'static str; 4]) -> Feature {
    Feature { name, before: "", discord, terminal, console, mcp }
}

impl Feature {
    const fn after(self, before: &'static str) -> Self {
        Self { before, ..self }
    }
}

/// A whole turn in which the model calls that tool once.
macro_rules! turn {
    ($name:literal, $tool:literal) => {
        feature(
            $name,
            [
                concat!("Use ", $tool),
                concat!("ask Use ", $tool),
                concat!(r#"api/ask {"text": "Use "#, $tool, r#""}"#),
                "",
            ],
        )
    };
}

#[rustfmt::skip]
pub const FEATURES: &[Feature] = &[
    feature("Reply", ["{}", "ask {}", r#"api/ask {"text": "{}"}"#, ""]),
    feature("Search", ["/search query={}", "search {}", "memory?q={}", r#"search_memory {"query": "{}"}"#]),
    feature("Regenerate", ["{} > Regenerate", "", "", ""]),
    feature("Deep search", ["", "search --deep {}", "", ""]),
    feature("Remember", ["/remember content={}", "remember {}", r#"api/commands {"remember": {"text": "{}", "share": false}}"#, r#"remember {"text": "{}"}"#]),
    feature("Facts", ["/memory", "memory", "memory", r#"list_facts {"topic": "work"}"#]),
    feature("Wiki's pages", ["/wiki", "wiki", "wiki", ""]),
    feature("One page", ["/wiki page=work", "wiki show work", "wiki?name=work", r#"read_wiki {"page": "work"}"#]),
    feature("Wiki lint", ["", "wiki lint", "", ""]),
    feature("Read a file", ["", "read note.md", "", ""]),
    feature("Index a file", ["", "index note.md", "", ""]),
    feature("What forgetting would remove", ["/forget text=R04711", "", r#"api/commands {"forget": "R04711"}"#, ""]),
    feature("Conversation so far", ["", "", "chat", ""]),
    feature("Traces", ["", "", "turns", ""]),
    feature("One trace", ["", "", "turns?id={turn}", ""]),
    feature("Today", ["/today", "today", "today", ""]),
    feature("Agenda", ["/agenda", "agenda", "", ""]),
    feature("Briefing", ["/briefing", "briefing", "", ""]),
    feature("Insights", ["/insights", "insights", "", ""]),
    feature("News", ["/news", "news", "", ""]),
    feature("Commitments", ["/commitments", "commitments", "", ""]),
    feature("Forecasts", ["", "forecasts", "", ""]),
    feature("The board's proposals", ["", "proposals", "", ""]),
    feature("Decisions", ["", "decisions", "", ""]),
    feature("Lessons", ["/lessons", "lessons", "", ""]),
    feature("Teams and reports", ["/reports", "reports", "teams", ""]),
    feature("Jobs", ["/tasks", "jobs", "jobs", ""]),
    feature("A job's history", ["/tasks job=job-1", "jobs history job-1", "jobs?name=job-1", ""]),
    feature("A schedule's next runs", ["", "jobs next @daily", "", ""]),
    feature("Run a job", ["/run job=job-1", "jobs run job-1", r#"api/commands {"run_job": "job-1"}"#, ""]),
    feature("Add a job", ["/schedule when=0 0 1 1 * & command=true & name=new-{n}", "jobs add new-{n} --schedule @yearly --command true", "", ""]),
    feature("Set a reminder", ["/remind text=in 9 days to call", "remind in 9 days to call", r#"api/commands {"remind": "in 9 days to call"}"#, ""]),
    feature("What is running", ["/lounge", "lounge", "", ""]),
    feature("Watches and incidents", ["/watch", "watch", "incidents", ""]),
    feature("Undelivered alerts", ["/alert", "alerts", "", ""]),
    feature("Approvals", ["/approve", "approvals", "approvals", ""]),
    turn!("A turn that writes a file", "write_file"),
    turn!("A turn with a command in the sandbox", "shell"),
    feature("Undo", ["/undo", "undo", r#"api/commands {"undo": null}"#, ""]).after("ask Use write_file"),
    feature("Approve, to the answer", ["Use host_command > Approve", "", "", ""]),
    feature("Lockdown", ["/lockdown", "lockdown", r#"api/commands {"lockdown": true}"#, ""]).after("lockdown --lift"),
    feature("Lift it", ["/lockdown lift=true", "lockdown --lift", "", ""]).after("lockdown"),
    feature("Ledger", ["", "ledger verify", r#"api/commands "verify_ledger""#, ""]),
    feature("Skills", ["", "skills", "", ""]),
    feature("Dev-queue", ["/dev", "dev list", "dev", ""]),
    feature("People", ["/people", "people", "", ""]),
    feature("A channel's settings", ["/channel", "", "", ""]),
    feature("Clear a conversation", ["/clear", "", "", ""]),
    feature("Preferences", ["/me", "me", "", ""]),
    feature("Usage", ["/usage", "usage", "usage", ""]),
    feature("Models", ["", "", "models", ""]),
    feature("What can leave", ["", "", "exits", ""]),
    feature("Status", ["/status", "status", "metrics", ""]),
    feature("Doctor", ["/doctor", "doctor", r#"api/commands {"doctor": {"fix": false}}"#, ""]),
    feature("Audit", ["/audit", "audit", r#"api/commands "audit""#, ""]),
    feature("Export", ["", "memory export", "export", ""]),
    feature("Backup", ["", "backup", "", ""]),
];

/// These come last, since outside text would make the others ask first, and a team reports when it likes.
#[rustfmt::skip]
pub const ERRANDS: &[Feature] = &[
    turn!("A turn that adds a note", "notes_add"),
    turn!("A turn with the calendar", "calendar_events"),
    turn!("A turn with the weather", "weather"),
    turn!("A turn that searches mail", "mail_search"),
    turn!("A turn that fetches a page", "web_fetch {page}"),
    turn!("A turn in the browser", "browser_open {page}"),
    feature("A webhook, once approved", ["Use webhook > Approve", "", "", ""]),
    feature("A question on an upload", ["+shed-{n}.md", "", "", ""]),
    feature("Start a team (in the terminal, to its report)", ["/team name=council & request={}", "team council {}", "", ""]),
];
