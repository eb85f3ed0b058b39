//! Who is calling: a local program with its own flags, or a remote principal with its grant.

use std::sync::Arc;

use hoi4d_protocol::ClientOptions;
use hoi4d_tool::ToolError;

use crate::config::{Config, ConfigFile, Grant};
use crate::workspace::LastChoice;

pub(crate) struct Client {
    /// Empty for a remote client, which can name no root.
    pub(crate) options: ClientOptions,
    pub(crate) remote: Option<Remote>,
    pub(crate) last_choice: LastChoice,
    own_config: Option<ConfigFile>,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Remote {
    pub(crate) grant: Grant,
    pub(crate) has_write_scope: bool,
}

impl Client {
    pub(crate) fn local(options: ClientOptions) -> Client {
        let own_config = options.config.clone().map(|given| ConfigFile::of_client(given.path));
        Client { options, remote: None, last_choice: LastChoice::default(), own_config }
    }

    pub(crate) fn remote(remote: Remote) -> Client {
        Client { remote: Some(remote), ..Client::local(ClientOptions::default()) }
    }

    /// The name under which this client's artifacts and jobs are kept. Every local client is the
    /// same user, and so the same owner.
    pub(crate) fn owner(&self) -> String {
        match &self.remote {
            Some(remote) => format!("http:{}", remote.grant.principal),
            None => "local".to_owned(),
        }
    }

    /// The config that holds this client's workspaces.
    pub(crate) fn config(&self, daemons: &ConfigFile) -> Result<Arc<Config>, ToolError> {
        let own = self.own_config.as_ref().filter(|own| own.path() != daemons.path());
        own.unwrap_or(daemons).current()
    }
}
