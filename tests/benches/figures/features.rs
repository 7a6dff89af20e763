//! How each feature is asked for through each face. `{}` stands for new words each time.

pub struct Feature {
    pub name: &'static str,
    /// A slash command with `option=value` after it, or else a message.
    pub discord: &'static str,
    pub terminal: &'static str,
    /// A page, or an API's path with its JSON after it.
    pub console: &'static str,
    /// A tool with its JSON after it.
    pub mcp: &'static str,
}

const fn feature(name: &'static str, [discord, terminal, console, mcp]: [&'static str; 4]) -> Feature {
    Feature { name, discord, terminal, console, mcp }
}

#[rustfmt::skip]
pub const FEATURES: &[Feature] = &[
    feature("Reply", ["{}", "ask {}", r#"api/ask {"text": "{}"}"#, ""]),
    feature("Search", ["/search query={}", "search {}", "memory?q={}", r#"search_memory {"query": "{}"}"#]),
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
    feature("A team's run", ["", "team council {}", "", ""]),
    feature("Jobs", ["/tasks", "jobs", "jobs", ""]),
    feature("A job's history", ["/tasks job=job-1", "jobs history job-1", "jobs?name=job-1", ""]),
    feature("A schedule's next runs", ["", "jobs next @daily", "", ""]),
    feature("Run a job", ["/run job=job-1", "jobs run job-1", r#"api/commands {"run_job": "job-1"}"#, ""]),
    feature("Set a reminder", ["/remind text=in 9 days to call", "remind in 9 days to call", r#"api/commands {"remind": "in 9 days to call"}"#, ""]),
    feature("What is running", ["/lounge", "lounge", "", ""]),
    feature("Watches and incidents", ["/watch", "watch", "incidents", ""]),
    feature("Undelivered alerts", ["/alert", "alerts", "", ""]),
    feature("Approvals", ["/approve", "approvals", "approvals", ""]),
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
