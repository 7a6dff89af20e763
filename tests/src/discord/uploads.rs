//! A request that carries files.

use axum::body::{Body, Bytes};
use axum::extract::{FromRequest, Multipart, Request};
use axum::http::{HeaderMap, HeaderValue};

/// Gives the request as it would be without its files, and each file's name and content.
pub(super) async fn unpack(mut headers: HeaderMap, mut body: Bytes) -> (HeaderMap, Bytes, Vec<(String, Vec<u8>)>) {
    let (mut request, mut files) = (Request::new(Body::from(body.clone())), Vec::new());
    request.headers_mut().clone_from(&headers);
    let Ok(mut form) = Multipart::from_request(request, &()).await else { return (headers, body, files) };
    while let Ok(Some(field)) = form.next_field().await {
        let (is_payload, name) = (field.name() == Some("payload_json"), field.file_name().map(str::to_owned));
        let content = field.bytes().await.unwrap_or_default();
        if is_payload {
            headers.insert("content-type", HeaderValue::from_static("application/json"));
            body = content;
        } else {
            files.extend(name.map(|name| (name, content.to_vec())));
        }
    }
    (headers, body, files)
}
