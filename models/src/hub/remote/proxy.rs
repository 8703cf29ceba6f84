//! The proxy that the environment names for an address.

use mindtorch::Result;
use mindtorch::internal::error;
use ureq::{Proxy, ProxyProtocol};

use crate::hub::options::variable;

fn in_either_case(name: &str) -> Option<String> {
    variable(name).or_else(|| variable(&name.to_uppercase()))
}

/// The scheme's own variable comes before `all_proxy`, as in curl and Python; ureq's own choice is the reverse.
pub(super) fn proxy_for(scheme: &str) -> Result<Option<Proxy>> {
    let names: &[&str] =
        if scheme == "https" { &["https_proxy", "all_proxy", "http_proxy"] } else { &["http_proxy", "all_proxy"] };
    let Some((name, address)) = names.iter().find_map(|name| Some((name, in_either_case(name)?))) else {
        return Ok(None);
    };
    // The address is left out, since it may hold a password.
    let invalid =
        |_| error!(Io, "{name} is not the address of a proxy, such as http://host:8080 or socks5://host:1080");
    let given = Proxy::new(address.trim()).map_err(invalid)?;

    // The proxy looks names up, since a host that needs one often cannot.
    let mut builder = Proxy::builder(given.protocol()).resolve_target(given.protocol() == ProxyProtocol::Socks4);
    builder = builder.host(given.host()).port(given.port());
    if let Some(name) = given.username() {
        builder = builder.username(name).password(given.password().unwrap_or_default());
    }
    for host in in_either_case("no_proxy").unwrap_or_default().split(',').map(str::trim).filter(|host| !host.is_empty())
    {
        // A domain includes the hosts under it.
        builder = builder.no_proxy(host).no_proxy(&format!(".{host}"));
    }
    builder.build().map(Some).map_err(invalid)
}
