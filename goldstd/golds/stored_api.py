"""What the API views of stored tables have in common."""

from collections.abc import Callable, Sequence
from typing import Any

from rest_framework.response import Response

from goldstd.api import Paging, StudyAPIView
from goldstd.golds.stored import Stored
from goldstd.jobs.api import accepted


class StoredPaging(Paging):
    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        paged = super().get_paginated_response_schema(schema)
        paged["properties"]["up_to_date"] = {
            "type": "boolean",
            "description": "False if the study has changed since. Ask again for the new figures.",
        }
        return paged


class StoredListView(StudyAPIView):
    """Replies 202 with the job until the table has been built for the first time."""

    pagination_class = StoredPaging

    def page_of(
        self, stored: Stored, entries: Any, rows: Callable[[Any], Sequence[Any]] = list
    ) -> Response:
        if stored.job and not stored.table:
            return accepted(stored.job)
        page = self.get_serializer(rows(self.paginate_queryset(entries)), many=True)
        response = self.get_paginated_response(page.data)
        response.data["up_to_date"] = stored.up_to_date
        return response
