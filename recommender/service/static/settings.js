// What the service wrote into the page: `needsToken`, `maxUpload`, and the `catalogue` of models and metrics.

export const { needsToken, maxUpload, catalogue } = JSON.parse(document.body.dataset.settings);
