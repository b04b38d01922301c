//! A rename follows the spellings that a framework gives a name.

use super::sample::Sample;

#[test]
fn vue_spells_props_events_and_directives_in_two_ways() {
    let tag = |prop: &str, event: &str| {
        format!(
            "-- Tag.vue --\n<script setup lang=\"ts\">\ndefineProps<{{ {prop}: number }}>();\nconst emit = defineEmits<{{ {event}: [] }}>();\nemit(\"{event}\");\n</script>\n"
        )
    };
    let app = |script: &str, attributes: &str| {
        format!(
            "-- App.vue --\n<script setup lang=\"ts\">\nimport Tag from \"./Tag.vue\";\n{script}\n</script>\n<template><Tag {attributes} /><input :max-size=\"1\" /></template>\n"
        )
    };
    let prop = tag("«maxSize→topSize»", "pickItem") + &app("", ":«max-size→top-size»=\"1\"");
    Sample::new(&prop).check_by_syntax(&["rename", "Tag.vue:2:15", "topSize"]);
    let event =
        tag("maxSize", "«pickItem→takeItem»") + &app("", "@«pick-item→take-item»=\"0\" v-on:«pickItem→takeItem»=\"0\"");
    Sample::new(&event).check_by_syntax(&["rename", "Tag.vue:3:28", "takeItem"]);
    let directive = tag("maxSize", "pickItem") + &app("const «vMark→vRedFlag» = {};", "«v-mark→v-red-flag»");
    Sample::new(&directive).check_by_syntax(&["rename", "vMark", "vRedFlag"]);
}

#[test]
fn a_vue_watcher_follows_what_it_watches() {
    let text = "-- App.vue --\n<script>\nexport default {\n  data: () => ({ «count»: 2 }),\n  watch: { «count»() {} },\n};\n</script>\n";
    Sample::new(text).check_by_syntax(&["rename", "App.vue:3:18", "fresh"]);
}

#[test]
fn a_svelte_shorthand_is_written_out() {
    let text = "-- Tag.svelte --
<script>
  export let «label»;
</script>
-- App.svelte --
<script>
  import Tag from './Tag.svelte';
  let label = 'a';
</script>
<Tag «{label}→fresh={label}» /><Tag «label»=\"b\" /><input {label} />
";
    Sample::new(text).check_by_syntax(&["rename", "Tag.svelte:2:14", "fresh"]);
}

#[test]
fn lombok_accessors_follow_their_field() {
    let text = "-- app/User.java --
package app;
@lombok.Data @lombok.Builder
public class User { private String «email»; }
-- app/Main.java --
package app;
class Main {
    void run(User user) { user.set«Email→Fresh»(user.get«Email→Fresh»()); User.builder().«email»(\"\"); }
}
-- templates/user.html --
<p th:text=\"${user.«email»}\"></p>
";
    Sample::new(text).check_by_syntax(&["rename", "User.email", "fresh"]);
}

#[test]
fn spring_has_routes_beans_and_properties() {
    let text = |getter: &str, property: &str, bean: &str| {
        format!(
            "-- Vets.java --
import org.springframework.web.bind.annotation.*;
@RequestMapping(\"/vets\")
class Vets {{
    static final String ONE = \"/{{id:\\\\d+}}\";
    @GetMapping(value = ONE, produces = \"text/html\") void show() {{}}
    @RequestMapping(method = RequestMethod.POST) void add(@Qualifier(\"{bean}\") Object clock) {{}}
    @Bean Object {bean}() {{ return null; }}
    int {getter}() {{ return 0; }}
}}
-- templates/list.html --
<td th:text=\"${{vets.{property}}}\"></td>
"
        )
    };
    let sample = Sample::new(&text("«getTotal→getCount»", "«total→count»", "timer"));
    let routes = sample.project.run(&["routes"]).stdout;
    assert!(
        routes.contains("GET /vets/{id} Vets.java:Vets.show") && routes.contains("POST /vets Vets.java:Vets.add"),
        "{routes}"
    );
    sample.check_by_syntax(&["rename", "Vets.getTotal", "getCount"]);
    Sample::new(&text("getTotal", "total", "«timer»")).check_by_syntax(&["rename", "Vets.timer", "fresh"]);
}

#[test]
fn an_expression_of_a_workflow_is_no_template() {
    let text = "-- m.py --\nclass User:\n    «full_name» = ''\n-- .github/workflows/ci.yml --\nenv:\n  A: ${{ github.repo.full_name }}\n";
    Sample::new(text).check_by_syntax(&["rename", "User.full_name", "fresh"]);
}

#[test]
fn lombok_accessors_follow_a_field_that_is_marked_alone() {
    let text = "-- Item.java --
class Item { @lombok.Getter private boolean «active»; }
-- Main.java --
class Main { boolean run(Item item) { return item.is«Active→Fresh»(); } }
";
    Sample::new(text).check_by_syntax(&["rename", "Item.active", "fresh"]);
}
