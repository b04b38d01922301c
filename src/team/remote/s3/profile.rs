//! Reads one profile from `~/.aws/credentials` and `~/.aws/config`.

use std::path::PathBuf;

use configparser::ini::Ini;

use crate::base::model::{Environment, ErrorKind, Result};

pub(super) struct Profile {
    pub name: String,
    /// It was asked for by name, so other credentials must not stand in for it.
    pub is_chosen: bool,
    credentials: Ini,
    config: Ini,
}

impl Profile {
    pub fn load(env: &Environment) -> Result<Profile> {
        let chosen = env.get("AWS_PROFILE").or_else(|| env.get("AWS_DEFAULT_PROFILE"));
        Ok(Profile {
            name: chosen.unwrap_or("default").to_owned(),
            is_chosen: chosen.is_some_and(|name| name != "default"),
            credentials: read(env, "AWS_SHARED_CREDENTIALS_FILE", "credentials")?,
            config: read(env, "AWS_CONFIG_FILE", "config")?,
        })
    }

    pub fn exists(&self) -> bool {
        self.sections().any(|(file, section)| file.get_map_ref().contains_key(&section))
    }

    pub fn get(&self, key: &str) -> Option<String> {
        self.sections().find_map(|(file, section)| file.get(&section, key).filter(|value| !value.is_empty()))
    }

    /// The id, the secret and the session's token, which belong together and so come from one file.
    pub fn keys(&self) -> Option<(String, String, Option<String>)> {
        self.sections().find_map(|(file, section)| {
            let get = |key| file.get(&section, key).filter(|value| !value.is_empty());
            Some((get("aws_access_key_id")?, get("aws_secret_access_key")?, get("aws_session_token")))
        })
    }

    /// That of S3 in the profile's `services`, or else that of all services.
    pub fn endpoint(&self) -> Option<String> {
        let of_s3 = || {
            let nested = self.config.get(&format!("services {}", self.get("services")?), "s3")?;
            let mut settings = nested.lines().filter_map(|line| line.split_once('='));
            settings.find(|(key, _)| key.trim() == "endpoint_url").map(|(_, url)| url.trim().to_owned())
        };
        of_s3().or_else(|| self.get("endpoint_url"))
    }

    /// Those to believe first come first.
    fn sections(&self) -> impl Iterator<Item = (&Ini, String)> {
        let unprefixed = (self.name == "default").then(|| (&self.config, self.name.clone()));
        [(&self.credentials, self.name.clone()), (&self.config, format!("profile {}", self.name))]
            .into_iter()
            .chain(unprefixed)
    }
}

/// A file that is absent or closed to us counts as empty, as it does for AWS's tools.
fn read(env: &Environment, variable: &str, name: &str) -> Result<Ini> {
    let mut file = Ini::new_cs();
    file.set_multiline(true);
    file.set_inline_comment_symbols(Some(&[]));
    let in_home = |path: &str| Some(env.user_home()?.join(path));
    let path = match env.get(variable) {
        Some(path) => path.strip_prefix("~/").map_or_else(|| Some(PathBuf::from(path)), in_home),
        None => in_home(&format!(".aws/{name}")),
    };
    if let Some((text, path)) = path.and_then(|path| Some((std::fs::read_to_string(&path).ok()?, path))) {
        file.read(text).map_err(|why| ErrorKind::Config.because(format!("cannot read {}: {why}", path.display())))?;
    }
    // AWS's tools mind the case of a profile's name, but not that of a key.
    for section in file.get_mut_map().values_mut() {
        *section = std::mem::take(section).into_iter().map(|(key, value)| (key.to_lowercase(), value)).collect();
    }
    Ok(file)
}
