//! The fields of Django's models, in forms, serializers and templates, and the names in its settings.

use super::app::App;
use crate::harness::Server;

const CHECK: &[&str] = &["python3", "check.py"];

fn club() -> App {
    App::new("django_fields", Server::TY, CHECK)
}

/// Renames one after another. Every byte that a client gets must stay as it is.
#[track_caller]
fn assert_unseen_by_clients(app: &App, renames: &[(&str, &str)]) {
    let before = app.run(CHECK);
    assert!(before.contains("saved ONWARDS onwards 3 True 1") && before.contains(r#""origin":"api""#), "{before}");
    for (target, new) in renames {
        let plan = app.project.json(&["rename", target, new]);
        assert_eq!(plan["blockers"].to_string(), "[]", "{plan:#}");
        app.project.json(&["apply", plan["plan"].as_str().unwrap()]);
        assert_eq!(app.run(CHECK), before, "{}", plan["diff"]);
    }
}

#[test]
fn a_form_keeps_the_names_of_its_inputs() {
    let renames = [("Card.motto", "slogan"), ("Card.level", "rank"), ("Card.public", "open"), ("Card.slogan", "creed")];
    assert_unseen_by_clients(&club(), &renames);
}

#[test]
fn a_serializer_keeps_its_keys() {
    let renames = [("Note.body", "text"), ("Note.stars", "score"), ("Note.origin", "via"), ("Note.text", "words")];
    assert_unseen_by_clients(&club(), &renames);
}

#[test]
fn a_template_reads_the_field_of_what_its_view_passes() {
    assert_unseen_by_clients(&club(), &[("Note.issued", "written"), ("Card.issued", "since")]);
}

#[test]
fn a_template_that_is_passed_two_models_may_read_either() {
    let app = club();
    let view = "def cards(request):\n    return render(request, 'club/edit.html', {'entries': [request.member]})\n";
    app.replace("club/views.py", "def edit(", &format!("{view}def edit("));
    app.assert_blocks(&["rename", "Note.issued", "written"], "edit.html:2:36");
}

#[test]
fn a_variable_that_is_named_after_a_model_may_hold_a_plain_object() {
    let app = club();
    app.project.write("club/rows.py", "class Row:\n    def __init__(self):\n        self.issued = 1\n");
    app.project.write("club/templates/club/row.html", "{{ note.issued }}\n");
    app.assert_blocks(&["rename", "Note.issued", "written"], "row.html:1");
}

#[test]
fn an_outside_name_that_cannot_be_kept_blocks() {
    let by_key = "for name in self.fields:\n            setattr(instance, name, validated_data[name])\n        for name, value in []:";
    let editor = "from django.views.generic import CreateView\nclass New(CreateView):\n    model = Note\n    fields = ['issued']\ndef edit(";
    let plain = "class Year(serializers.Serializer):\n    issued = serializers.IntegerField()\nclass Notes(";
    for (path, old, new, target, cause) in [
        ("api.py", "for name, value in validated_data.items():", by_key, "Note.body", "keys of its validated data"),
        ("api.py", r#"["body", "stars", "origin"]"#, "'__all__'", "Note.body", "its own `fields` lists it"),
        ("api.py", "class Notes(", plain, "Note.issued", "Year may give"),
        ("views.py", "form.save()", "notify(**form.cleaned_data)", "Card.motto", "views.py:11 goes by the names"),
        ("views.py", "form.save()", "form.errors.as_json()", "Card.motto", "views.py:11 goes by the names"),
        ("views.py", "def edit(", editor, "Note.issued", "New may give"),
        ("forms.py", "def clean(", "def add_prefix(self, name): ...\n    def clean(", "Card.motto", "own `add_prefix`"),
        (
            "templates/club/inputs.html",
            "{{ inputs.motto }}",
            r#"<input name="{{ inputs.motto.name }}">"#,
            "Card.motto",
            "inputs.html:1",
        ),
    ] {
        let app = club();
        app.replace(&format!("club/{path}"), old, new);
        app.assert_blocks(&["rename", target, "fresh"], cause);
    }
}

#[test]
fn a_field_that_is_named_in_data_blocks() {
    let json = "from django.http import JsonResponse\nfrom .models import Note\ndef dump(request):\n    return JsonResponse({'all': list(Note.objects.values())})\n";
    let sql = "from .models import Note\nQUERY = 'select id from club_note order by stars'\nNote.objects.raw(QUERY)\n";
    for (path, text, cause) in [
        ("dump.py", json, "dump may give `stars`"),
        ("report.py", sql, "report.py:2"),
        ("fixtures/notes.json", r#"[{"model": "club.note", "fields": {"stars": 1}}]"#, "notes.json:1"),
        ("sorting.py", "from rest_framework.filters import OrderingFilter\n", "clients of Notes may sort"),
    ] {
        let app = club();
        app.project.write(format!("club/{path}"), text);
        app.assert_blocks(&["rename", "Note.stars", "score"], cause);
    }
}

#[test]
fn a_stand_in_that_a_test_makes_blocks() {
    let app = club();
    for made in ["type('Fake', (), {'stars': 1})()", "SimpleNamespace(stars=1)", "namedtuple('Note', 'body stars')"] {
        let imports = "from collections import namedtuple\nfrom types import SimpleNamespace";
        app.project.write("club/test_stars.py", format!("{imports}\nnote = {made}\n"));
        app.assert_blocks(&["rename", "Note.stars", "score"], "test_stars.py:3");
    }
}

#[test]
fn a_setting_names_what_django_loads() {
    let app = club();
    assert_eq!(app.references("sign_in"), ["conf/settings.py:7 likely"]);
    app.project.expect_error("refused", &["refactor", "delete", "sign_in"]);
    app.assert_holds(&["refactor", "move", "club/middleware.py", "club/layers.py"], ["", ""]);
    app.project.write("club/test_lost.py", "def test_lost(client):\n    client.get('/nowhere/')\n");
    assert_eq!(app.impact("sign_in").1, ["test_lost"]);
    assert_unseen_by_clients(&app, &[("sign_in", "admit")]);
}

#[test]
fn a_related_manager_has_the_methods_of_its_models_own() {
    let sites = club().references("NoteManager.starred");
    assert!(matches!(&sites[..], [only] if only.starts_with("club/views.py:12")), "{sites:?}");
}

#[test]
fn a_factory_makes_a_subclass_of_the_formset_that_it_is_given() {
    let app = club();
    let sets = "from django import forms
from .models import Note
class Rated(forms.BaseModelFormSet):
    def total(self): return 1
class Other:
    def total(self): return 2
Notes = forms.modelformset_factory(Note, formset=Rated, fields=['body'])
Notes().total()
";
    app.project.write("club/sets.py", sets);
    assert_eq!(app.references("Rated.total"), ["club/sets.py:8 likely"]);
    assert!(app.references("Other.total").is_empty());
}

#[test]
fn a_function_that_a_test_patches_is_no_dependency() {
    let app = club();
    app.project.write("club/mail.py", "from .models import Note\ndef send(note): ...\n");
    app.project.write("club/jobs.py", "from . import mail\nfrom .models import Note\nmail.send(Note())\n");
    let test = "from unittest import mock\nfrom . import mail\nmock.patch.object(mail, 'send', wraps=mail.send)\n";
    app.project.write("club/test_mail.py", test);
    assert_unseen_by_clients(&app, &[("Note.issued", "written")]);
}

#[test]
fn what_django_itself_is_handed_blocks_nothing() {
    let app = club();
    app.replace(
        "club/models.py",
        "    objects = ",
        "    readers = models.ManyToManyField(Card, related_name='read')\n    objects = ",
    );
    let links = "from .forms import CardForm
from .models import Card, Note
Link = Note.readers.through
Link.objects.bulk_create([Link(note=Note(), card=Card())])
class Own(CardForm):
    def __init__(self):
        super().__init__(instance=Card())
";
    app.project.write("club/links.py", links);
    assert_unseen_by_clients(&app, &[("Note.issued", "written"), ("Card.issued", "since")]);
}

#[test]
fn an_attribute_that_a_dependency_sets_is_no_function_of_ours() {
    let app = club();
    app.project.write(".gitignore", ".venv\n");
    app.project.write(".venv/pyvenv.cfg", "home = /usr/bin\nversion = 3.12.0\n");
    app.project.write(
        ".venv/lib/python3.12/site-packages/gizmo.py",
        "class Base:\n    def start(self):\n        self.step = 1\n",
    );
    app.project.write("club/steps.py", "def step(): ...\n");
    app.project.write(
        "club/walk.py",
        "import gizmo\nclass Walk(gizmo.Base):\n    def show(self):\n        return self.step\n",
    );
    assert_eq!(app.references("club/steps.py:step"), [""; 0]);
}
