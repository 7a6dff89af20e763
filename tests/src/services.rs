//! Real servers for calendars, mail and the home, each on loopback.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use futures::{SinkExt, StreamExt};
use serde_json::{Value, json};
use songbird_tungstenite::tungstenite::Message as Frame;

use crate::{Process, Scene, eventually, free_port, optional_program};

pub const PASSWORD: &str = "a password for tests";

/// It follows no redirect, and uses no proxy.
pub fn http() -> reqwest::Client {
    #[allow(deprecated, reason = "the product uses ring too")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .tls_certs_only([])
        .build()
        .expect("a client")
}

pub async fn listening(port: u16) {
    eventually(&format!("port {port} to open"), async || std::net::TcpStream::connect(("127.0.0.1", port)).is_ok())
        .await;
}

pub struct Radicale {
    pub process: Process,
    /// Of the calendar "Home".
    pub calendar: String,
}

impl Radicale {
    pub async fn ask(&self, method: &str, name: &str, body: &str) -> String {
        let request = http()
            .request(method.parse().expect("a method"), format!("{}{name}", self.calendar))
            .basic_auth("olive", Some(PASSWORD));
        request
            .body(body.to_owned())
            .send()
            .await
            .and_then(|it| it.error_for_status())
            .expect("Radicale")
            .text()
            .await
            .expect("its answer")
    }
}

/// Dovecot and aiosmtpd. The second prints all that it is sent.
pub struct PostOffice {
    pub smtp: Process,
    _imap: Process,
    folder: tempfile::TempDir,
}

impl PostOffice {
    pub fn deliver(&self, name: &str, message: &str) {
        let (draft, path) = (self.folder.path().join(name), self.folder.path().join("mail/new").join(name));
        std::fs::write(&draft, message)
            .and_then(|()| open_to_all(&draft))
            .and_then(|()| std::fs::rename(draft, path))
            .expect("a delivery");
    }

    /// Each file's path and text. A message's flags end its name.
    pub fn messages(&self) -> Vec<(String, String)> {
        let files = crate::files_under(self.folder.path()).into_iter().map(|path| path.display().to_string());
        files
            .filter(|path| path.contains("/cur/") || path.contains("/new/"))
            .map(|path| (path.clone(), std::fs::read_to_string(path).unwrap_or_default()))
            .collect()
    }
}

fn open_to_all(path: &Path) -> std::io::Result<()> {
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o777))
}

impl Scene {
    /// Matins is given only the server's address.
    pub async fn radicale(&self) -> Option<Radicale> {
        let (program, port) = (optional_program("radicale")?, free_port());
        self.write("users", format!("olive:{PASSWORD}\n"));
        self.write("radicale.ini", format!("[server]\nhosts = 127.0.0.1:{port}\n[auth]\ntype = htpasswd\nhtpasswd_filename = users\nhtpasswd_encryption = plain\ndelay = 0\n[storage]\nfilesystem_folder = collections\n"));
        let server = Radicale {
            process: self.start_other(&program, &["--config", "radicale.ini"]),
            calendar: format!("http://127.0.0.1:{port}/olive/home/"),
        };
        listening(port).await;
        let named = r#"<mkcalendar xmlns="urn:ietf:params:xml:ns:caldav"><set xmlns="DAV:"><prop><displayname>Home</displayname></prop></set></mkcalendar>"#;
        server.ask("MKCALENDAR", "", named).await;
        self.add_settings(&format!(
            "[[calendars]]\nurl = 'http://127.0.0.1:{port}'\nuser = 'olive'\npassword = '{PASSWORD}'"
        ));
        Some(server)
    }

    pub async fn post_office(&self) -> Option<PostOffice> {
        let (dovecot, aiosmtpd, [imap, smtp]) =
            (optional_program("dovecot")?, optional_program("aiosmtpd")?, [free_port(), free_port()]);
        // Dovecot will not read mail as root, so its folder has to be open to another user.
        let (folder, own) =
            (tempfile::tempdir().expect("a folder"), nix::unistd::User::from_uid(nix::unistd::geteuid()).ok()??);
        let user = if own.uid.is_root() { nix::unistd::User::from_name("nobody").ok()?? } else { own };
        for path in ["", "mail", "mail/new", "mail/cur", "mail/tmp"].map(|path| folder.path().join(path)) {
            std::fs::create_dir_all(&path).and_then(|()| open_to_all(&path)).expect("a folder");
        }
        let (root, name, group) =
            (folder.path().display(), &user.name, nix::unistd::Group::from_gid(user.gid).ok()??.name);
        let settings = format!(
            "base_dir = {root}/run\nstate_dir = {root}/run\nlog_path = /dev/stderr\nprotocols = imap\nlisten = 127.0.0.1\nssl = no\n\
             default_login_user = {name}\ndefault_internal_user = {name}\ndefault_internal_group = {group}\nfirst_valid_uid = 1\n\
             auth_failure_delay = 0\nmail_location = maildir:{root}/mail\n\
             passdb {{\n driver = static\n args = password=a-password-for-tests\n}}\nuserdb {{\n driver = static\n args = uid={} gid={} home={root}\n}}\n\
             service anvil {{\n chroot =\n}}\nservice imap-login {{\n chroot =\n inet_listener imap {{\n port = {imap}\n }}\n}}\n\
             namespace inbox {{\n inbox = yes\n mailbox Archive {{\n auto = create\n }}\n}}\n",
            user.uid, user.gid
        );
        std::fs::write(folder.path().join("dovecot.conf"), settings).expect("its settings");
        let _imap = self.start_other(&dovecot, &["-F", "-c", &format!("{root}/dovecot.conf")]);
        let printing = self.start_other(
            &crate::program("env"),
            &["PYTHONUNBUFFERED=1", aiosmtpd.to_str()?, "--nosetuid", "--listen", &format!("127.0.0.1:{smtp}")],
        );
        tokio::join!(listening(imap), listening(smtp));
        self.write("data/.env", "MAIL_PASSWORD=a-password-for-tests");
        self.add_settings(&format!("[[mail]]\naddress = 'olive@example.org'\nimap = 'imap://127.0.0.1:{imap}'\nsmtp = 'smtp://127.0.0.1:{smtp}'\npassword = '${{MAIL_PASSWORD}}'\nevery = 1"));
        Some(PostOffice { smtp: printing, _imap, folder })
    }

    /// With its demo devices, two of whose lights are in the kitchen. `scripts/test --full` installs it.
    pub async fn home_assistant(&self) -> Option<Process> {
        let (program, port) = (optional_program("hass").filter(|_| is_full())?, free_port());
        let origin = format!("http://127.0.0.1:{port}");
        self.write("hass/configuration.yaml", format!("http: {{server_host: 127.0.0.1, server_port: {port}}}\napi:\nonboarding:\nconfig:\ndemo:\ntimer: {{tea: {{duration: 60}}}}\n"));
        let process = self.start_other(&program, &["--config", "hass", "--skip-pip"]);
        let answer = async |request: reqwest::RequestBuilder| request.send().await.ok()?.json::<Value>().await.ok();
        eventually("onboarding", async || answer(http().get(format!("{origin}/api/onboarding"))).await.is_some()).await;
        let user = json!({ "name": "Olive", "username": "olive", "password": PASSWORD, "client_id": origin, "language": "en" });
        let code = answer(http().post(format!("{origin}/api/onboarding/users")).json(&user)).await.expect("a user")["auth_code"].take();
        let form = format!("grant_type=authorization_code&client_id={origin}&code={}", code.as_str()?);
        let request = http()
            .post(format!("{origin}/auth/token"))
            .header("content-type", "application/x-www-form-urlencoded")
            .body(form);
        let token = answer(request).await.expect("a token")["access_token"].as_str()?.to_owned();
        let flows = format!("{origin}/api/config/config_entries/flow");
        let begun = http().post(&flows).bearer_auth(&token).json(&json!({ "handler": "shopping_list" }));
        let flow = answer(begun).await.expect("a flow")["flow_id"].take();
        answer(http().post(format!("{flows}/{}", flow.as_str().expect("its id"))).bearer_auth(&token).json(&json!({})))
            .await;
        for entity in ["light.kitchen_lights", "lock.front_door", "todo.shopping_list", "media_player.walkman"] {
            let state = async || answer(http().get(format!("{origin}/api/states/{entity}")).bearer_auth(&token)).await;
            eventually(entity, async || state().await.is_some_and(|it| it["state"].is_string())).await;
        }
        let (mut socket, _) = songbird_tungstenite::connect_async(format!("ws://127.0.0.1:{port}/api/websocket"))
            .await
            .expect("its socket");
        socket.next().await;
        let placed = |id: u32, entity: &str| json!({ "id": id, "type": "config/entity_registry/update", "entity_id": entity, "area_id": "kitchen" });
        for command in [
            json!({ "type": "auth", "access_token": token }),
            placed(1, "light.kitchen_lights"),
            placed(2, "light.ceiling_lights"),
        ] {
            socket.send(Frame::text(command.to_string())).await.expect("a send");
            socket.next().await;
        }
        self.add_settings(&format!("[home]\nurl = '{origin}'\ntoken = '{token}'"));
        Some(process)
    }
}

/// Says that the caller is skipped unless `scripts/test --full` runs it.
pub fn is_full() -> bool {
    let is_full = std::env::var_os("MATINS_TEST_FULL").is_some();
    if !is_full {
        let _ = std::io::Write::write_all(&mut std::io::stderr(), b"skipped: it needs scripts/test --full\n");
    }
    is_full
}
