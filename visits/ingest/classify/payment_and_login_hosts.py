"""Hosts where a site sends its visitors to pay or to sign in. They are no source when people return."""

import re

# A host covers its subdomains. One that also has articles or posts is listed only by its paying part.
_PAYMENT = """
    checkout.stripe.com billing.stripe.com buy.stripe.com connect.stripe.com donate.stripe.com
    hooks.stripe.com invoice.stripe.com js.stripe.com pay.stripe.com payments.stripe.com checkout.link.com
    paypal.com paypal.me venmo.com braintreegateway.com
    pay.google.com payments.google.com pay.amazon.com payments.amazon.com payments.amazon.co.uk
    payments.amazon.de payments.amazon.co.jp apay-us.amazon.com
    checkout.shopify.com pay.shopify.com shop.app checkout.square.site square.link
    buy.paddle.com checkout.paddle.com pay.paddle.io onfastspring.com secure.2checkout.com
    adyen.com adyen.link adyenpayments.com mollie.com pay.checkout.com api.checkout.com
    pay.gocardless.com worldpay.com sagepay.com opayo.eu.elavon.com authorize.net cybersource.com
    klarna.com sofort.com afterpay.com clearpay.co.uk affirm.com checkout.sezzle.com
    checkout.revolut.com pay.sumup.com pay.skrill.com paysafecard.com trustly.com
    ideal.nl giropay.de paydirekt.de multisafepay.com buckaroo.nl payconiq.com
    saferpay.com datatrans.com twint.ch computop-paygate.com pay1.de ogone.com payplug.com systempay.fr
    redsys.es nexi.it satispay.com przelewy24.pl payu.com payu.in tpay.com gopay.com comgate.cz
    vipps.no mobilepay.dk quickpay.net paytrail.com dibspayment.eu payex.com vivapayments.com
    api.razorpay.com checkout.razorpay.com secure.ccavenue.com securegw.paytm.in alipay.com tenpay.com
    checkout.paystack.com checkout.flutterwave.com payfast.co.za payfast.io checkout.xendit.co
    app.midtrans.com mercadopago.com mercadopago.com.ar mercadopago.com.br mercadopago.com.mx
    pagseguro.uol.com.br webpay3g.transbank.cl yoomoney.ru commerce.coinbase.com bitpay.com
    cardinalcommerce.com arcot.com securesuite.co.uk securesuite.net rsa3dsauth.com rsa3dsauth.co.uk
    wlp-acs.com 3dsecure.io
"""
_SIGN_IN = """
    accounts.youtube.com appleid.apple.com account.apple.com idmsa.apple.com
    login.microsoftonline.com login.microsoftonline.us login.microsoft.com login.live.com account.live.com
    login.windows.net b2clogin.com ciamlogin.com login.yahoo.com login.salesforce.com
    amazoncognito.com signin.aws.amazon.com cloudflareaccess.com duosecurity.com
    okta-emea.com oktapreview.com pingone.com pingone.eu sso.jumpcloud.com authkit.app api.workos.com
    accounts.dev id.atlassian.com accounts.shopify.com accounts.spotify.com accounts.zoho.com id.twitch.tv
    oauth.telegram.org oauth.vk.com id.vk.com oauth.yandex.ru passport.yandex.ru access.line.me
    kauth.kakao.com accounts.kakao.com nid.naver.com open.weixin.qq.com api.twitter.com api.x.com
    auth.openai.com secure.login.gov api.id.me signin.account.gov.uk digid.nl idporten.no
    franceconnect.gouv.fr
"""
_HOSTS = frozenset((_PAYMENT + _SIGN_IN).split())
_FAMILIES = re.compile(
    r"accounts\.google\.(?:com?\.)?[a-z]+"
    r"|3d-?secure\..+\..+"
    # Each customer has a subdomain, beside the provider's own blog and manual.
    r"|(?!(?:blog|community|developers?|docs|help|support)\.).+\.(?:auth0|okta|onelogin|chargebee|recurly)\.com"
)


def is_detour(host: str) -> bool:
    labels = host.split(".")
    is_listed = any(".".join(labels[start:]) in _HOSTS for start in range(len(labels)))
    return is_listed or bool(_FAMILIES.fullmatch(host))
