//! A real Home Assistant with its demo devices.

use matins_tests::{assert_has, assert_lacks, scenario};
use serde_json::json;

#[tokio::test]
async fn devices_are_read_and_once_that_is_allowed_controlled() {
    scenario(async |s| {
        let Some(_home) = s.home_assistant().await else { return };
        let control = |target: &str, service: &str| json!({ "targets": [target], "service": service });
        assert_has(
            &s.call("home_states", json!({ "query": "kitchen lights" })).await,
            "Ceiling Lights (light.ceiling_lights, Kitchen): on",
        );
        assert_has(&s.call("home_control", control("bed light", "turn_on")).await, "can only be read");
        s.add_settings("control = true");
        assert_has(&s.call("home_control", control("bed light", "turn_on")).await, "light.bed_light): on");
        for vague in ["it", "lights"] {
            let answer = s.call("home_control", control(vague, "turn_off")).await;
            ["Ask the person which", "Ceiling Lights"].iter().for_each(|part| assert_has(&answer, part));
        }

        let (id, preview) = s.request("home_control", control("lights in the kitchen", "turn_off")).await;
        ["light.ceiling_lights", "light.kitchen_lights"].iter().for_each(|part| assert_has(&preview, part));
        assert_eq!(s.decide(&id, "approve").await.matches("Kitchen): off").count(), 2);
        let (id, preview) = s.request("home_control", control("front door", "unlock")).await;
        assert_lacks(&preview, "always");
        assert_has(&s.decide(&id, "approve").await, "lock.front_door): unlocked");
        let smuggled = json!({ "targets": "bed light", "service": "turn_off", "data": { "area_id": "kitchen" } });
        assert_has(&s.call("home_control", smuggled).await, "not in data");

        s.call(
            "home_control",
            json!({ "targets": "shopping list", "service": "add_item", "data": { "item": "Lentils" } }),
        )
        .await;
        assert_has(&s.call("home_states", json!({ "query": "shopping" })).await, "Lentils");
        assert_has(&s.call("home_control", control("tea", "start")).await, "active");
        assert_has(&s.call("home_control", control("walkman", "media_pause")).await, "paused");
        s.model.says("OK");
        assert_has(&s.run(&["doctor"]).await.stdout, "may be controlled");
    })
    .await;
}
