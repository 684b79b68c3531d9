//! What the runtime sets up for a kernel only if the kernel asks.

/// A facility that a kernel reaches through a hidden argument. Asking for one costs time at each
/// launch, and fails on a system that cannot provide it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    /// Calls to the host, as `printf` and `malloc` make.
    Hostcall,
    /// Barriers across a grid, or across devices.
    MultigridSync,
    /// The heap of `malloc`.
    Heap,
    /// The queue to which a kernel adds others.
    DefaultQueue,
    /// What happens when a kernel that another one enqueued ends.
    CompletionAction,
    /// The queue that the kernel came from.
    Queue,
}

impl Service {
    /// Each one, with its name in text.
    pub const NAMED: [(&'static str, Self); 6] = [
        ("hostcall", Self::Hostcall),
        ("multigrid_sync", Self::MultigridSync),
        ("heap", Self::Heap),
        ("default_queue", Self::DefaultQueue),
        ("completion_action", Self::CompletionAction),
        ("queue", Self::Queue),
    ];
}

/// A set of [`Service`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Services(u8);

impl Services {
    /// Every service.
    pub const ALL: Self = Self((1 << Service::NAMED.len()) - 1);

    /// Whether it has this one.
    pub fn contains(self, service: Service) -> bool {
        self.0 & Self::from(service).0 != 0
    }

    /// Those that either set has.
    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl From<Service> for Services {
    fn from(service: Service) -> Self {
        Self(1 << service as u8)
    }
}

impl FromIterator<Service> for Services {
    fn from_iter<I: IntoIterator<Item = Service>>(services: I) -> Self {
        services.into_iter().map(Self::from).fold(Self::default(), Self::union)
    }
}
