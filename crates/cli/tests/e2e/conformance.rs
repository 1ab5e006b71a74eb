//! One story for every provider. No chapter knows which dialect the cloud speaks.

mod buying;
mod removing;
mod story;

use bellows_testkit::Dialect;

macro_rules! conform {
    ($($module:ident: $dialect:ident),* $(,)?) => {
        $(mod $module {
            use super::*;

            #[tokio::test]
            async fn nothing_is_bought_twice() {
                buying::tell(Dialect::$dialect).await;
            }

            #[tokio::test]
            async fn only_the_chosen_node_goes_and_none_on_a_doubtful_read() {
                removing::tell(Dialect::$dialect).await;
            }
        })*

        /// A dialect that is left out of the suite does not compile.
        const _: fn(Dialect) = |dialect| match dialect {
            $(Dialect::$dialect)|* => {}
        };

        #[test]
        fn the_benchmark_knows_every_dialect() {
            assert_eq!(Dialect::ALL, [$(Dialect::$dialect),*]);
        }
    };
}

conform! {
    legacy: Legacy,
    cce_v2: CceV2,
    cluster_api: ClusterApi,
    external_grpc: ExternalGrpc,
}
