//! The types that have one field or one variant for each service.

/// From a list of `module::Service`, defines `Grants`, `GrantName`, `Lookup`, `Instances` and `link_all`, and
/// implements `Registered` for each service.
macro_rules! register_services {
    ($($module:ident::$service:ident,)+) => {
        /// A policy's `[grants]`: what it may do beyond refusing, asking and talking.
        #[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct Grants {
            pub approve: bool,
            pub rewrite: bool,
            $(pub $module: <$module::$service as Service>::Grant,)+
        }

        /// A key of `[grants]`.
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, strum::Display, strum::EnumString)]
        #[serde(from = "String", into = "String")]
        #[strum(serialize_all = "snake_case")]
        pub enum GrantName {
            Approve,
            Rewrite,
            $($service,)+
            /// One that a guest asks for and this host does not have.
            #[strum(default)]
            Unknown(String),
        }

        impl Grants {
            fn each(&self) -> Vec<(GrantName, &dyn Grant)> {
                vec![
                    (GrantName::Approve, &self.approve),
                    (GrantName::Rewrite, &self.rewrite),
                    $((GrantName::$service, &self.$module),)+
                ]
            }

            /// What both give.
            pub fn within(&self, other: &Self) -> Self {
                Self {
                    approve: self.approve.within(&other.approve),
                    rewrite: self.rewrite.within(&other.rewrite),
                    $($module: self.$module.within(&other.$module),)+
                }
            }
        }

        /// A request to any service with its answer, as recordings store it.
        #[derive(Clone, Debug, serde::Serialize)]
        #[serde(untagged)]
        pub enum Lookup {
            $($service(Exchange<$module::$service>),)+
        }

        /// The request's own name tells whose it is.
        impl<'de> serde::Deserialize<'de> for Lookup {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                use serde::de::Error;

                let json = serde_json::Value::deserialize(deserializer)?;
                let request = &json["request"];
                $(if <$module::$service as Service>::Request::deserialize(request).is_ok() {
                    return Exchange::deserialize(&json).map(Self::$service).map_err(D::Error::custom);
                })+
                Err(D::Error::custom(format!("no service has the request {request}")))
            }
        }

        impl Lookup {
            /// Whether making the request again would change something again.
            pub fn has_effect(&self) -> bool {
                match self {
                    $(Self::$service(exchange) => {
                        !matches!(<$module::$service as Service>::effect(&exchange.request), Effect::None)
                    })+
                }
            }

            pub fn was_cut_short(&self) -> bool {
                match self {
                    $(Self::$service(exchange) => matches!(exchange.answer, Err(Refused::CutShort(_))),)+
                }
            }

            /// The request and the answer, for people.
            pub fn describe(&self) -> (String, String) {
                match self {
                    $(Self::$service(exchange) => exchange.describe(),)+
                }
            }
        }

        /// What each service keeps during one run, such as open connections.
        #[derive(Default)]
        pub struct Instances {
            $($module: $module::$service,)+
        }

        impl Instances {
            async fn finish_all(&mut self, context: &Context, notes: &[crate::model::Note]) -> Vec<String> {
                let mut faults = Vec::new();
                $(faults.extend(self.$module.finish(context, notes).await);)+
                faults
            }
        }

        /// Adds every service's WIT interface to a linker.
        pub fn link_all<T: Send>(
            linker: &mut wasmtime::component::Linker<T>,
            services_of: fn(&mut T) -> &mut Services,
        ) -> wasmtime::Result<()> {
            $($module::$service::link(linker, services_of)?;)+
            Ok(())
        }

        $(impl Registered for $module::$service {
            const GRANT_NAME: GrantName = GrantName::$service;

            fn grant(grants: &Grants) -> &Self::Grant {
                &grants.$module
            }

            fn instance(instances: &mut Instances) -> &mut Self {
                &mut instances.$module
            }

            fn to_lookup(exchange: Exchange<Self>) -> Lookup {
                Lookup::$service(exchange)
            }

            fn from_lookup(lookup: &Lookup) -> Option<&Exchange<Self>> {
                if let Lookup::$service(exchange) = lookup { Some(exchange) } else { None }
            }
        })+
    };
}

pub(super) use register_services;
