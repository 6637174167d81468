"""structlog in front of the standard `engage` logger, which a host program can configure."""

import logging

import structlog

log = structlog.wrap_logger(
    logging.getLogger("engage"),
    processors=[structlog.stdlib.render_to_log_kwargs],
    wrapper_class=structlog.stdlib.BoundLogger,
)
