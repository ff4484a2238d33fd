from goldstd.exchange.bundle.restoring import start_restoring  # noqa: F401
from goldstd.exchange.exports.stored import start_export  # noqa: F401
