//! S3's credentials, region and endpoint come from where AWS's own tools find them.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use super::mock::{ISSUED, Mock, response};
use super::people::{Variables, assert_failed, run, succeeded};
use super::server::host;
use crate::harness::{Output, Project};

/// A user, and a bucket with an empty store.
struct Account {
    user: Project,
    bucket: Mock,
}

impl Account {
    fn new() -> Self {
        let user = host();
        user.write("../store/symnav-store", "");
        Self { bucket: Mock::bucket(user.beside("store").display().to_string()), user }
    }

    /// Reads `.aws` in the user's folder.
    fn pull(&self, variables: Variables) -> Output {
        let home = [
            ("HOME", self.user.root().to_str().unwrap()),
            ("AWS_CONFIG_FILE", ""),
            ("AWS_SHARED_CREDENTIALS_FILE", ""),
            ("AWS_ENDPOINT_URL", &self.bucket.url),
        ];
        run(&self.user, &["scip", "pull", "s3://team"], &[&home, variables].concat())
    }

    /// Asserts that every request of a pull is signed with this key, for this region.
    #[track_caller]
    fn assert_signs(&self, variables: Variables, key: &str, region: &str) {
        succeeded(&self.pull(variables));
        let is_signed =
            |head: &String| head.contains(&format!("credential={key}/")) && head.contains(&format!("/{region}/s3/"));
        let requests = self.bucket.requests();
        assert!(!requests.is_empty() && requests.iter().all(is_signed), "{requests:#?}");
    }

    fn install(&self, name: &str, script: &str) -> String {
        let path = self.user.beside("bin").join(name);
        self.user.write(&path, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(&path, Permissions::from_mode(0o755)).unwrap();
        path.display().to_string()
    }
}

#[test]
fn a_profile_gives_keys_and_a_region_unless_the_environment_does() {
    let account = Account::new();
    let keys = |profile: &str| format!("[{profile}]\naws_access_key_id = {profile}-key\naws_secret_access_key = s#1\n");
    account.user.write(".aws/credentials", keys("default") + &keys("work"));
    account.user.write(".aws/config", "# Ours\n[default]\nregion = eu-west-1\n[profile work]\nregion=eu-north-1\n");

    account.assert_signs(&[], "default-key", "eu-west-1");
    account.assert_signs(&[("AWS_PROFILE", "work")], "work-key", "eu-north-1");
    let own = [("AWS_ACCESS_KEY_ID", "own"), ("AWS_SECRET_ACCESS_KEY", "s"), ("AWS_DEFAULT_REGION", "ap-south-1")];
    account.assert_signs(&own, "own", "ap-south-1");
    assert_failed(&account.pull(&[("AWS_PROFILE", "wrok")]), "no such profile");
}

#[test]
fn case_matters_in_a_profiles_name_and_not_in_its_keys() {
    let account = Account::new();
    let keys = |profile: &str, key: &str| format!("[{profile}]\nAWS_ACCESS_KEY_ID={key}\nAws_Secret_Access_Key=s\n");
    account.user.write(".aws/credentials", keys("Work", "upper") + &keys("work", "lower"));
    account.user.write(".aws/config", "[profile Work]\nREGION = eu-west-1\n");
    account.assert_signs(&[("AWS_PROFILE", "Work")], "upper", "eu-west-1");
    account.assert_signs(&[("AWS_PROFILE", "work")], "lower", "us-east-1");
}

#[test]
fn a_refusal_is_one_line_with_the_status_and_the_services_message() {
    let xml = |code: &str, message: &str| {
        format!("<?xml version=\"1.0\"?>\n<Error><Code>{code}</Code><Message>{message}</Message><Id>1</Id></Error>")
    };
    for (status, body, expected) in [
        (403, xml("AccessDenied", "It isn&apos;t\nyours"), "403 Forbidden (AccessDenied): It isn't yours"),
        (404, xml("NoSuchBucket", "No such bucket"), "404 Not Found (NoSuchBucket): No such bucket"),
        (403, "<html>\n<h1>Stop</h1></html>".to_owned(), "403 Forbidden"),
    ] {
        let account = Account { user: host(), bucket: Mock::start(move |_| response(status, "", body.as_bytes())) };
        let output = account.pull(&[("AWS_ACCESS_KEY_ID", "k"), ("AWS_SECRET_ACCESS_KEY", "s")]);
        assert_failed(&output, &format!("\"cannot reach s3://team: it answered {expected}\""));
    }
}

#[test]
fn a_profile_gives_the_endpoint() {
    let account = Account::new();
    let url = &account.bucket.url;
    // Were the endpoint missed, the request would end at this proxy and not on the internet.
    let proxy = Mock::start(|_| response(403, "", b""));
    let variables = [("AWS_ENDPOINT_URL", ""), ("HTTPS_PROXY", &*proxy.url)];
    for endpoint in
        [format!("endpoint_url = {url}"), format!("services = own\n[services own]\ns3 =\n  endpoint_url = {url}")]
    {
        account
            .user
            .write(".aws/config", format!("[default]\naws_access_key_id = k\naws_secret_access_key = s\n{endpoint}"));
        account.assert_signs(&variables, "k", "us-east-1");
    }
}

#[test]
fn a_profile_may_get_its_keys_from_a_program_or_from_the_aws_tool() {
    let account = Account::new();
    let program = account.install("my keys", &format!("[ \"$1\" = --json ] && echo '{ISSUED}'"));
    let config = format!("[default]\ncredential_process = \"{program}\" --json\n[profile sso]\nsso_session = a\n");
    account.user.write(".aws/config", config);
    account.assert_signs(&[], "issued", "us-east-1");

    let bin = account.user.beside("bin");
    let sso = [("AWS_PROFILE", "sso"), ("PATH", bin.to_str().unwrap())];
    assert_failed(&account.pull(&sso), "it needs `aws`");
    account.install("aws", &format!("[ \"$2 $6\" = 'export-credentials sso' ] && echo '{ISSUED}'"));
    account.assert_signs(&sso, "issued", "us-east-1");
}

#[test]
fn a_container_or_an_instance_gives_keys() {
    let account = Account::new();
    let metadata = Mock::start(|head| {
        let is_allowed = head.contains("authorization: pass")
            || head.starts_with("get /latest/meta-data/iam/security-credentials/role ");
        response(200, "", if is_allowed { ISSUED } else { "role" }.as_bytes())
    });
    account.user.write("token", "pass");
    let file = account.user.root().join("token");
    for token in [
        ("AWS_CONTAINER_AUTHORIZATION_TOKEN", "pass"),
        ("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", file.to_str().unwrap()),
    ] {
        account.assert_signs(&[("AWS_CONTAINER_CREDENTIALS_FULL_URI", &metadata.url), token], "issued", "us-east-1");
    }
    account.assert_signs(&instance_at(&metadata), "issued", "us-east-1");
}

#[test]
fn no_credentials_is_an_error_that_says_where_to_put_them() {
    let (account, metadata) = (Account::new(), Mock::start(|_| response(404, "", b"")));
    let [_, endpoint, other_endpoint] = instance_at(&metadata);
    assert_failed(&account.pull(&[endpoint, other_endpoint]), "found no S3 credentials: set AWS_ACCESS_KEY_ID");
    assert_eq!(metadata.requests(), [""; 0]);

    assert_failed(&account.pull(&instance_at(&metadata)), "found no S3 credentials: set AWS_ACCESS_KEY_ID");
    assert_eq!((metadata.requests().len(), account.bucket.requests().len()), (1, 0));
    succeeded(&account.pull(&[("AWS_SKIP_SIGNATURE", "true")]));
}

/// Both variables name the mock, so that no slip in reading one can send a request to a real metadata address.
fn instance_at(metadata: &Mock) -> [(&str, &str); 3] {
    [
        ("AWS_EC2_METADATA_DISABLED", "false"),
        ("AWS_EC2_METADATA_SERVICE_ENDPOINT", &metadata.url),
        ("AWS_METADATA_ENDPOINT", &metadata.url),
    ]
}
