from lorepath.search import listing


def recall(store, question, where, request, meaning):
    return listing.search(store, listing.Query.of(question, None, "any", "normal"), where, request)
