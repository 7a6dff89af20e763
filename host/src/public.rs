//! Telling the public internet from this machine and its networks, and a client that reaches only the former.

use std::net::{IpAddr, SocketAddr, UdpSocket};
use std::sync::{Arc, LazyLock};

use ipnet::IpNet;
use reqwest::Client;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::redirect::Policy;

/// IANA's special-purpose blocks, and the address at which Azure serves its machines.
const NOT_PUBLIC: &str = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 168.63.129.16/32 169.254.0.0/16 172.16.0.0/12 \
                          192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 \
                          203.0.113.0/24 224.0.0.0/3 2001::/23 2001:db8::/32 2002::/16 3fff::/20";

pub fn is_public(address: IpAddr) -> bool {
    static BLOCKS: LazyLock<Vec<IpNet>> =
        LazyLock::new(|| NOT_PUBLIC.split_whitespace().map(|block| block.parse().expect("a fixed block")).collect());
    match address.to_canonical() {
        // NAT64 carries an IPv4 address in its last four bytes.
        IpAddr::V6(address) if address.segments()[..6] == [0x64, 0xff9b, 0, 0, 0, 0] => {
            is_public(IpAddr::V4((address.to_bits() as u32).into()))
        }
        IpAddr::V6(address) if address.segments()[0] >> 13 != 1 => false,
        address => !BLOCKS.iter().any(|block| block.contains(&address)),
    }
}

/// Public, and not one of this machine's own.
pub fn is_elsewhere(address: IpAddr) -> bool {
    is_public(address) && UdpSocket::bind((address, 0)).is_err()
}

/// The cause of a request's error, when its name led to an address that may not be reached.
#[derive(Debug)]
pub struct NotPublic;

impl std::fmt::Display for NotPublic {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the address is private or local")
    }
}

impl std::error::Error for NotPublic {}

struct PublicOnly;

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let addresses: Vec<SocketAddr> = tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            if !addresses.iter().all(|address| is_elsewhere(address.ip())) {
                return Err(NotPublic.into());
            }
            Ok(Box::new(addresses.into_iter()) as Addrs)
        })
    }
}

/// It uses no proxy and follows no redirect. If it is for `public` names only, it connects to the very addresses that
/// it has checked. An address that is written as a number is the caller's to check.
pub fn direct_http(public: bool) -> Client {
    static PUBLIC: LazyLock<Client> = LazyLock::new(|| {
        crate::http::client(|it| it.no_proxy().redirect(Policy::none()).dns_resolver(Arc::new(PublicOnly)))
    });
    static ANY: LazyLock<Client> = LazyLock::new(|| crate::http::client(|it| it.no_proxy().redirect(Policy::none())));
    if public { PUBLIC.clone() } else { ANY.clone() }
}

/// Whether the address is this machine's own loopback.
pub fn is_loopback(url: &reqwest::Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_addresses_of_the_internet_at_large_are_public() {
        let private = "0.0.0.0 10.1.2.3 100.64.0.1 100.127.255.255 127.0.0.1 127.255.0.9 169.254.169.254 172.16.0.0 \
                       172.31.255.255 192.168.1.1 198.19.0.1 224.0.0.1 255.255.255.255 :: ::1 ::ffff:127.0.0.1 \
                       ::ffff:10.0.0.1 ::127.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 fc00::1 fd00:ec2::254 fe80::1 fec0::1 \
                       ff02::1 2001::1 2001:db8::1 2002:7f00:1::";
        let public = "1.1.1.1 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 \
                      223.255.255.254 ::ffff:8.8.8.8 64:ff9b::808:808 2606:4700::1111";
        for (addresses, expected) in [(private, false), (public, true)] {
            for address in addresses.split_whitespace() {
                assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
            }
        }
    }
}
