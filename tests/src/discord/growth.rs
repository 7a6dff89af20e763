//! A server of more people and channels than the usual few, and the times at which things appeared in it.

use jiff::Timestamp;

use super::world::{Channel, Place, time_of};
use super::{Discord, Id, Message, Person};

impl Discord {
    /// A further member of the server, with a DM.
    pub fn newcomer(&self) -> Person {
        let id = self.0.change(|world| {
            let (id, dm) = (world.next_id(), world.next_id());
            world.channels.insert(dm, Channel::new("", Place::Direct(id)));
            id
        });
        self.admit(id);
        self.person(id)
    }

    /// One that every member can see. Call it before Matins connects.
    pub fn open_channel(&self, name: &str) -> Id {
        self.0.change(|world| {
            let id = world.next_id();
            world.channels.insert(id, Channel::new(name, Place::Server));
            id
        })
    }
}

impl Message {
    pub fn posted_at(&self) -> Timestamp {
        time_of(self.id)
    }

    pub fn changed_at(&self) -> Timestamp {
        self.edited.unwrap_or(self.posted_at())
    }
}
