# Half a taxonomy of the sample reviews, for topicexpan to complete.
Money: [Refunds, Subscriptions]
Account: [Logging in]
Performance: [Battery drain, Crashes]
Privacy: [Location tracking]
