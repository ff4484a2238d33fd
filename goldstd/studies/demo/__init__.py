"""The sample studies that `goldstd demo` builds."""
