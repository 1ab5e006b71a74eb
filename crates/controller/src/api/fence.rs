//! Whether this replica may change anything.
//!
//! A process can be held up between any two steps, so a call is checked at each of them: whenever
//! it goes on, and again as its body goes to the socket.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};
use std::time::{Duration, SystemTime};

use hyper::body::{Body, Frame, SizeHint};
use tokio::time::Instant;
use tower::BoxError;

use crate::lock;

/// Open for as long as the Lease is certainly held. Clones share their state.
#[derive(Clone)]
pub struct Fence(Arc<Mutex<State>>);

enum State {
    Open,
    OpenUntil(Deadline),
    Closed,
}

/// Passed once either clock says so. The steady one stands still while the machine is suspended,
/// and the system's can be set back.
#[derive(Clone, Copy)]
pub struct Deadline {
    pub steady: Instant,
    system: SystemTime,
}

impl Deadline {
    pub fn after(time: Duration) -> Self {
        Self { steady: Instant::now() + time, system: SystemTime::now() + time }
    }

    fn has_passed(self) -> bool {
        Instant::now() >= self.steady || SystemTime::now() >= self.system
    }
}

impl Fence {
    pub fn open() -> Self {
        Self(Arc::new(Mutex::new(State::Open)))
    }

    pub fn closed() -> Self {
        Self(Arc::new(Mutex::new(State::Closed)))
    }

    pub fn open_until(&self, deadline: Deadline) {
        *lock(&self.0) = State::OpenUntil(deadline);
    }

    pub fn close(&self) {
        *lock(&self.0) = State::Closed;
    }

    pub fn is_open(&self) -> bool {
        match *lock(&self.0) {
            State::Open => true,
            State::OpenUntil(deadline) => !deadline.has_passed(),
            State::Closed => false,
        }
    }

    /// Drops a call that would go on behind a closed fence. It may have been sent by then.
    pub async fn guard<T>(&self, call: impl Future<Output = T>) -> Result<T, Lapsed> {
        let mut call = pin!(call);
        poll_fn(|context| match self.is_open() {
            true => call.as_mut().poll(context).map(Ok),
            false => Poll::Ready(Err(Lapsed)),
        })
        .await
    }
}

#[derive(Debug, thiserror::Error)]
#[error("this replica stopped leading")]
pub struct Lapsed;

/// The body of a request, which fails if the [`Fence`] among the request's extensions is closed.
/// The connection's own task writes it, and may run before the caller's after a pause.
pub struct FencedBody<B> {
    body: B,
    fence: Option<Fence>,
}

impl<B> FencedBody<B> {
    pub fn wrap(request: http::Request<B>) -> http::Request<Self> {
        let fence = request.extensions().get().cloned();
        request.map(|body| Self { body, fence })
    }
}

impl<B: Body<Error: Into<BoxError>> + Unpin> Body for FencedBody<B> {
    type Data = B::Data;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context,
    ) -> Poll<Option<Result<Frame<B::Data>, BoxError>>> {
        if self.fence.as_ref().is_some_and(|fence| !fence.is_open()) {
            return Poll::Ready(Some(Err(Lapsed.into())));
        }
        Pin::new(&mut self.body).poll_frame(context).map_err(Into::into)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::net::{TcpListener, TcpStream};

    use http::Method;
    use tokio::task::yield_now;

    use super::*;
    use crate::Connection;
    use crate::api::Api;

    const HOUR: Duration = Duration::from_secs(3600);

    #[test]
    fn the_fence_closes_by_itself_at_the_deadline() {
        let fence = Fence::closed();
        fence.clone().open_until(Deadline::after(HOUR));
        assert!(fence.is_open());
        fence.open_until(Deadline::after(Duration::ZERO));
        assert!(!fence.is_open());
    }

    #[test]
    fn neither_a_suspended_machine_nor_a_clock_that_is_set_back_keeps_it_open() {
        let (later, now) = (Deadline::after(HOUR), Deadline::after(Duration::ZERO));
        assert!(Deadline { system: now.system, ..later }.has_passed());
        assert!(Deadline { steady: now.steady, ..later }.has_passed());
    }

    /// A server that never answers.
    struct Sink(TcpListener, Option<TcpStream>);

    impl Sink {
        fn has_bytes(&mut self) -> bool {
            self.1 = self.1.take().or_else(|| Some(self.0.accept().ok()?.0));
            self.1.as_ref().is_some_and(|mut stream| {
                stream.set_nonblocking(true).unwrap();
                matches!(stream.read(&mut [0]), Ok(1))
            })
        }
    }

    /// Closes the fence after so many turns. Gives whether the write had left by then, and after.
    async fn hold_up_a_write(turns: usize) -> (bool, bool) {
        let mut sink = Sink(TcpListener::bind("127.0.0.1:0").unwrap(), None);
        sink.0.set_nonblocking(true).unwrap();
        let file = tempfile::NamedTempFile::new().unwrap();
        let kubeconfig = format!(
            "current-context: c\ncontexts: [{{name: c, context: {{cluster: c}}}}]\n\
             clusters: [{{name: c, cluster: {{server: 'http://{}'}}}}]",
            sink.0.local_addr().unwrap()
        );
        std::fs::write(&file, kubeconfig).unwrap();
        let connection = Connection { kubeconfig: Some(file.path().into()), ..Default::default() };
        let fence = Fence::open();
        let api = Api::connect(&connection).await.unwrap().behind(fence.clone());

        let mut write = pin!(api.write(Method::POST, "/evictions", &"pod"));
        for _ in 0..turns {
            yield_now().await;
            assert!(futures::poll!(&mut write).is_pending());
        }
        if sink.has_bytes() {
            return (true, true);
        }
        fence.close();
        // The connection's task wakes first.
        for _ in 0..10 {
            yield_now().await;
        }
        assert!(write.await.is_err());
        (false, sink.has_bytes())
    }

    #[tokio::test]
    async fn a_write_that_is_held_up_at_any_step_does_not_leave_once_the_fence_has_closed() {
        for turns in 0.. {
            match hold_up_a_write(turns).await {
                (true, _) => break,
                (false, left) => assert!(!left, "it left, when held up after {turns} turns"),
            }
        }
    }
}
